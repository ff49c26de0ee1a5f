"""Choosing the files of a folder."""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

from hctx_core import HctxError, home
from hctx_core.text import decode_foreign

DEFAULT_DEPTH, DEFAULT_FILES = 20, 2000

_SKIPPED_NAMES = {".git", ".hg", ".svn", "node_modules", "__pycache__", ".venv", ".hypercontext"}
# Where programs keep credentials. Such a file is not taken from a folder unless `include` names it.
_SECRET_NAMES = GitIgnoreSpec.from_lines(
    """.env* *.env *.env.* .dev.vars !*.env.d.ts *.tfvars *.tfvars.json *.tfstate *.tfstate.*
    *.pem *.key *.ppk *.p8 id_rsa* id_dsa* id_ecdsa* id_ed25519* .ssh/ .gnupg/ .aws/ .azure/ .kube/ kubeconfig
    .npmrc .yarnrc.yml .pypirc .netrc _netrc .pgpass .my.cnf .htpasswd .git-credentials .s3cfg .boto
    **/.docker/config.json .dockercfg auth.json .secrets secrets.json secrets.toml secrets.yml secrets.yaml
    .credentials credentials.toml *credentials*.json client_secret*.json *service?account*.json
    *serviceaccount*.json""".split()  # noqa: SIM905
)
# A service account's file or a private key may have any name.
_SECRET_CONTENT = re.compile(
    rb'\A\s*\{[^{]*"type": ?"(?:service_account|authorized_user)"|\A\s*-----BEGIN [A-Z ]*PRIVATE KEY'
    rb'|"private_?[kK]ey": ?"-----BEGIN '
)
_SNIFFED_BYTES = 4096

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
    """Yields files in name order, and counts what it had to leave out."""

    def __init__(self, root: Path, selection: Selection) -> None:
        self._root, self._selection = root, selection
        try:
            self._include = GitIgnoreSpec.from_lines(selection.include)
            self._exclude = GitIgnoreSpec.from_lines(selection.exclude)
        except ValueError as error:
            raise HctxError(f"include and exclude take patterns as in .gitignore: {error}") from None
        self._endings = tuple("." + extension.lstrip("*.").lower() for extension in selection.extensions)
        self._entered: set[Path] = set()
        self.too_deep = self.unreadable = self.secret = 0

    def __iter__(self) -> Iterator[Path]:
        top = next(
            (each for each in (self._root, *self._root.parents) if (each / ".git").exists()), self._root
        )
        above = [folder for folder in reversed(self._root.parents) if folder.is_relative_to(top)]
        ignores = self._patterns_in(_global_ignore_file(top), top)
        ignores += [ignore for folder in above for ignore in self._ignores_of(folder)]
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
            if entry.name in _SKIPPED_NAMES or (is_link and not self._selection.follow_symlinks):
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
        if self._selection.include and not self._include.match_file(name):
            return False
        if name not in self._selection.include and _holds_credentials(self._root, name):
            self.secret += 1
            return False
        return True

    def _ignores_of(self, folder: Path) -> _Ignores:
        """The weakest first."""
        files = (home.git_folder(folder) / "info" / "exclude", folder / ".gitignore")
        return [ignore for file in files for ignore in self._patterns_in(file, folder)]

    def _patterns_in(self, file: Path, folder: Path) -> _Ignores:
        if not self._selection.respect_gitignore or not file.is_file():
            return []
        try:
            return [
                (folder, GitIgnoreSpec.from_lines((decode_foreign(file.read_bytes()) or "").splitlines()))
            ]
        except ValueError as error:
            raise HctxError(f"{file}: {error}") from None


def _global_ignore_file(repository: Path) -> Path:
    with suppress(OSError, subprocess.SubprocessError):  # no git, or no such setting
        asking = ["git", "-C", os.fspath(repository), "config", "--path", "core.excludesFile"]
        named = subprocess.run(asking, stdin=subprocess.DEVNULL, capture_output=True, timeout=10, check=True)
        return repository / os.fsdecode(named.stdout.strip())
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git", "ignore")


def _holds_credentials(root: Path, name: str) -> bool:
    if _SECRET_NAMES.match_file(name.lower()):
        return True
    with suppress(OSError):
        if (root / name).is_file():  # a pipe would never answer
            with (root / name).open("rb") as file:
                return bool(_SECRET_CONTENT.search(file.read(_SNIFFED_BYTES)))
    return False


def _ignored(path: Path, slash: str, ignores: _Ignores) -> bool:
    """The nearest .gitignore with a matching pattern decides."""
    for folder, patterns in reversed(ignores):
        verdict = patterns.check_file(path.relative_to(folder).as_posix() + slash).include
        if verdict is not None:
            return verdict
    return False
