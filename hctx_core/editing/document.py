"""A user's file in memory. Every edit is read back and compared, so a wrong one never reaches the disk."""

import importlib
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from hctx_core import HctxError, home
from hctx_core.editing import tree
from hctx_core.editing.tree import MISSING, Route
from hctx_core.text import encoding_of

_FORMATS = {".toml": "toml_text", ".yaml": "yaml_text", ".yml": "yaml_text"}
_BOM = "\ufeff"
# To these shells a carriage return is part of a word, so our lines must have none, whatever the others have.
_SHELL_FILES = (".bashrc", ".bash_profile", ".bash_login", ".profile", ".zshrc")


class Document:
    """`text` has plain line ends and no BOM. `content()` puts the file's own back."""

    def __init__(self, path: Path, content: bytes) -> None:
        self.path = path
        encoding = encoding_of(content) or ""
        byte_order = "utf_16_be" if content.startswith(b"\xfe") else "utf_16_le"
        self._encoding = {"utf_8_sig": "utf_8", "utf_16": byte_order}.get(encoding, encoding)
        try:
            text = content.decode(self._encoding, "surrogateescape")
        except (LookupError, ValueError):
            raise HctxError(f"{path} is not a text file") from None
        self._bom = _BOM if text.startswith(_BOM) else ""
        line_ends = set(re.findall(r"\r\n?|\n", text))
        is_followed = len(line_ends) == 1 and path.name not in _SHELL_FILES
        self._newline = line_ends.pop() if is_followed else "\n"  # else the file's own stay in `text`
        self.text = text.removeprefix(_BOM).replace(self._newline, "\n")
        self._read: tuple[str, Any] = ("", None)

    def content(self) -> bytes:
        return (self._bom + self.text.replace("\n", self._newline)).encode(self._encoding, "surrogateescape")

    @property
    def tree(self) -> Any:
        """None if the file is empty."""
        if self._read[0] != self.text:
            try:
                self._read = self.text, self._format.read(self.text)
            except (ValueError, RecursionError) as error:
                raise HctxError(f"{self.path}: {error}") from None
        return self._read[1]

    def get(self, route: Route) -> Any:
        return tree.at(self.tree, route)

    def first_gap(self, route: Route) -> Route:
        """The route as far as its first part that is missing or null."""
        starts = (route[:length] for length in range(len(route)))
        return next((start for start in starts if self.get(start) in (MISSING, None)), route)

    def set(self, route: Route, value: Any) -> None:
        """Creates any missing parents. A position just past a list's end appends to it."""
        gap = self.first_gap(route)
        if gap and not isinstance(self.get(gap[:-1]), list if isinstance(gap[-1], int) else dict):
            kind = "a list" if isinstance(gap[-1], int) else "an object"
            raise HctxError(f"{self.path}: {_named(gap[:-1])} is not {kind}")
        if repr(self.get(route)) != repr(value):
            self._edit(gap, tree.wrapped(route[len(gap) :], value))

    def remove(self, route: Route) -> None:
        self._edit(route, MISSING)

    def _edit(self, route: Route, value: Any) -> None:
        wanted = tree.changed(self.tree, route, value)
        # Clients read UTF-8 even if the file was saved as GBK. Only ASCII means the same in both.
        ascii_only = not self._encoding.startswith("utf")
        # A format may offer several ways to make the edit. The first that reads back right is taken.
        for text in self._format.edits(self.text, route, value, ascii_only):
            with suppress(ValueError):
                if tree.same(found := self._format.read(text), wanted):
                    self.text, self._read = text, (text, found)
                    return
        raise HctxError(f"{self.path}: {_named(route)} is written in a way that cannot be edited safely")

    @property
    def _format(self) -> Any:
        return importlib.import_module(f"{__package__}.{_FORMATS.get(self.path.suffix, 'json_text')}")


def _named(route: Route) -> str:
    return ".".join(map(str, route)) or "its content"


def content_of(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def save(path: Path, content: bytes) -> None:
    """Replace the file in one step. It keeps its mode, its owner and any link that leads to it."""
    if not path.exists():
        home.write_private(path, content)
        return
    if not os.access(path, os.W_OK):
        raise HctxError(f"{path} is read-only")
    target, status = path.resolve(), path.stat()
    draft = home.private_file(target.with_name(f".{target.name}.{os.urandom(4).hex()}"))
    try:
        with draft.open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        shutil.copymode(target, draft)
        if (draft.stat().st_uid, draft.stat().st_gid) != (status.st_uid, status.st_gid):
            shutil.chown(draft, status.st_uid, status.st_gid)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
