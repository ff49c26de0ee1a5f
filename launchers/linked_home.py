"""A stand-in for a client's home: links to the user's own files, with a few of ours among them.

Its path is the same on every run, because clients write it into their prompts and their sessions. Launches
that overlap share it, and the last one takes it down.
"""

import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePath

from filelock import FileLock

from hctx_core import home

_TOP = PurePath()


@contextmanager
def linked_home(
    real: Path, stand_in: Path, ours: Mapping[str, bytes], is_shared: Callable[[], bool]
) -> Iterator[None]:
    own_files = {PurePath(name) for name in ours}
    lock = FileLock(home.private_folder(stand_in.parent) / "home.lock", mode=0o600)
    with lock:
        if not is_shared():
            _take_down(real, stand_in, own_files)  # left by a launch that was killed
        for name, content in ours.items():
            home.write_private(stand_in / name, content)
        for folder in {folder for file in own_files for folder in file.parents}:
            _mirror(real, stand_in, folder, holds_ours=any(file.parent == folder for file in own_files))
    try:
        yield
    finally:
        with lock:
            if not is_shared():
                _take_down(real, stand_in, own_files)


def _mirror(real: Path, stand_in: Path, folder: PurePath, holds_ours: bool) -> None:
    for target in (real / folder).glob("*"):
        link = stand_in / folder / target.name
        # At the top level, the client needs only the folders (for paths with `~`) and `.env`.
        is_wanted = folder.parts or target.is_dir() or target.name == ".env"
        if not is_wanted or link.is_symlink() or link.exists():
            continue
        if holds_ours and target.is_file() and not target.is_symlink():
            # The client finds our file by scanning this folder, and Gemini's scan skips links:
            # it would lose the user's own policies.
            shutil.copy2(target, link)
        else:
            _link(link, target)


if sys.platform == "win32":
    import _winapi

    def _link(link: Path, target: Path) -> None:
        """Uses a junction or a hard link, since a symbolic link needs an administrator."""
        if target.is_dir():
            _winapi.CreateJunction(str(target), str(link))
        else:
            link.hardlink_to(target)

else:

    def _link(link: Path, target: Path) -> None:
        link.symlink_to(target)


def _take_down(real: Path, stand_in: Path, own_files: set[PurePath], below: PurePath = _TOP) -> None:
    """Remove the links and our files. What the client wrote goes where it would have gone without us."""
    if not (stand_in / below).is_dir():
        return
    for entry in list((stand_in / below).iterdir()):
        name = below / entry.name
        target = real / name
        if entry.is_symlink() or entry.is_junction() or name in own_files:
            entry.unlink()
        elif entry.is_dir():
            _take_down(real, stand_in, own_files, name)
        elif not target.exists() or entry.stat().st_mtime > target.stat().st_mtime:
            home.private_folder(target.parent)
            shutil.move(entry, target.resolve())
        else:
            entry.unlink()
    (stand_in / below).rmdir()
