"""Choosing the files of a folder."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

from hctx_core import HctxError
from hctx_core.text import decode_foreign

DEFAULT_DEPTH, DEFAULT_FILES = 20, 2000

_NEVER = {".git", ".hg", ".svn", "node_modules", "__pycache__", ".venv", ".hypercontext"}
# Not taken from a folder unless `include` names them.
_SECRETS = GitIgnoreSpec.from_lines([".env", ".env.*", "*.pem", "*.key", "id_rsa", "id_ecdsa", "id_ed25519"])

type _Ignores = list[tuple[Path, GitIgnoreSpec]]


@dataclass(frozen=True)
class Selection:
    include: Sequence[str] = ()  # patterns as in .gitignore
    exclude: Sequence[str] = ()
    extensions: Sequence[str] = ()
    max_depth: int = DEFAULT_DEPTH  # 0: only the folder's own files
    respect_gitignore: bool = True
    follow_symlinks: bool = False


class Walk:
    """Yields files in name order, and counts the folders that it could not enter."""

    def __init__(self, root: Path, selection: Selection) -> None:
        self._root, self._selection = root, selection
        try:
            self._include = GitIgnoreSpec.from_lines(selection.include)
            self._exclude = GitIgnoreSpec.from_lines(selection.exclude)
        except ValueError as error:
            raise HctxError(f"include and exclude take patterns as in .gitignore: {error}") from None
        self._endings = tuple("." + extension.lstrip("*.").lower() for extension in selection.extensions)
        self._entered: set[Path] = set()
        self.too_deep = self.unreadable = 0

    def __iter__(self) -> Iterator[Path]:
        above = []
        if top := next(
            (folder for folder in (self._root, *self._root.parents) if (folder / ".git").exists()), None
        ):
            above = [folder for folder in reversed(self._root.parents) if folder.is_relative_to(top)]
        ignores = [ignore for folder in above for ignore in self._ignores_of(folder)]
        # Asking for an ignored folder by name means that it is wanted.
        return self._files(self._root, 0, [] if _ignored(self._root, "/", ignores) else ignores)

    def _files(self, folder: Path, depth: int, ignores: _Ignores) -> Iterator[Path]:
        if (real := folder.resolve()) in self._entered:
            return
        self._entered.add(real)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            self.unreadable += 1
            return
        ignores = ignores + self._ignores_of(folder)
        for entry in entries:
            is_link = entry.is_symlink() or entry.is_junction()
            if entry.name in _NEVER or (is_link and not self._selection.follow_symlinks):
                continue
            path = Path(entry.path)
            slash = "/" if os.path.isdir(path) else ""  # noqa: PTH112 (never raises)
            name = path.relative_to(self._root).as_posix()
            if _ignored(path, slash, ignores) or self._exclude.match_file(name + slash):
                continue
            if not slash:
                if self._wanted(name):
                    yield path
            elif depth < self._selection.max_depth:
                yield from self._files(path, depth + 1, ignores)
            else:
                self.too_deep += 1

    def _wanted(self, name: str) -> bool:
        if self._endings and not name.lower().endswith(self._endings):
            return False
        if _SECRETS.match_file(name):
            return name in self._selection.include
        return not self._selection.include or self._include.match_file(name)

    def _ignores_of(self, folder: Path) -> _Ignores:
        file = folder / ".gitignore"
        if not self._selection.respect_gitignore or not file.is_file():
            return []
        try:
            return [
                (folder, GitIgnoreSpec.from_lines((decode_foreign(file.read_bytes()) or "").splitlines()))
            ]
        except ValueError as error:
            raise HctxError(f"{file}: {error}") from None


def _ignored(path: Path, slash: str, ignores: _Ignores) -> bool:
    """The nearest .gitignore that has a say decides."""
    for folder, patterns in reversed(ignores):
        verdict = patterns.check_file(path.relative_to(folder).as_posix() + slash).include
        if verdict is not None:
            return verdict
    return False
