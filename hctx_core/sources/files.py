"""Storing files for search, and noticing when they change."""

import os
import stat
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path

from hctx_core import HctxError
from hctx_core.figures import readable_size
from hctx_core.index.originals import Holder
from hctx_core.original import Original
from hctx_core.sources import origins
from hctx_core.text import encoding_of

LARGEST_FILE = 100_000_000

type Permission = Callable[[Path], None]  # raises HctxError if the file may not be read


class UnfitFile(HctxError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path} is {reason}.")
        self.reason = reason


@dataclass
class Stored:
    refs: list[str] = field(default_factory=list)
    size: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    stopped_early: bool = False

    def describe(self, source: str) -> str:
        what = self.refs[0] if len(self.refs) == 1 else f"{len(self.refs)} files"
        sentences = [f"Indexed {source}: {what}, {readable_size(self.size)}."]
        if self.left_out:
            sentences.append(f"Left out: {'; '.join(f'{n} {why}' for why, n in self.left_out.items())}.")
        if self.stopped_early:
            sentences.append("There are more files: raise the limit on their number to take them too.")
        return " ".join(sentences)


def permit_all(_: Path) -> None:
    """Allows every file. No client's rules apply to a user at the command line."""


def read_as_utf_8(path: Path, largest: int = LARGEST_FILE) -> bytes:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise UnfitFile(path, "not a regular file")
    if status.st_size > largest:
        raise UnfitFile(path, f"over {largest // 10**6} MB")
    raw = path.read_bytes()
    if (encoding := encoding_of(raw)) is None:
        raise UnfitFile(path, "binary")
    newline = "" if b"\n" in raw else None  # a carriage return ends lines only where nothing else does
    del raw
    # Read again in parts, so that a big file is in memory only once at a time.
    with path.open(encoding=encoding, errors="replace", newline=newline) as file, BytesIO() as content:
        content.writelines(part.encode() for part in iter(lambda: file.read(1 << 20), ""))
        return content.getvalue()


def refresh(project_names: Iterable[str], permit: Permission = permit_all) -> None:
    """Store again the indexed files that have changed, and take those that are gone out of search."""
    for name in project_names:
        _refresh_under(name, permit)


def _refresh_under(project: str, permit: Permission) -> None:
    for location, stamp in origins.file_stamps(project):
        if _stamp(location) == stamp or not (origin := origins.find(project, location)):
            continue
        path = Path(location)
        try:
            if path.resolve() != path:
                raise UnfitFile(path, "now a link to another file")
            permit(path)
            store_file(
                path,
                Holder(project, origin.session, "sandbox/content", origin.source),
                LARGEST_FILE,
                Stored(),
            )
        except (HctxError, OSError):
            origins.drop(project, location)


def store_file(path: Path, holder: Holder, largest: int, stored: Stored) -> None:
    location = str(path.resolve())
    stamp = _stamp(location)  # before reading: a change in between is then seen next time
    content = read_as_utf_8(path, largest)
    original = Original(content, title=path.name)
    origins.keep(original, holder, location, stamp, is_file=True)
    stored.refs.append(original.ref)
    stored.size += len(content)


def _stamp(location: str) -> str:
    try:
        status = os.stat(location)  # noqa: PTH116 (runs for every indexed file in every search)
    except OSError:
        return ""
    return f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}"
