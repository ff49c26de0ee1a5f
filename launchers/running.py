"""The launches that are running. Each has a folder with a lock, released when its process ends."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from hctx_core import HctxError, home

_STOPPED = "stopped"


def _launches() -> Path:
    return home.state_folder() / "launches"


def _listing() -> FileLock:
    """A lock on the list, so that a new folder is not mistaken for that of a launch that has ended."""
    return FileLock(home.private_folder(_launches()) / "lock", mode=0o600)


@contextmanager
def running(client_id: str) -> Iterator[Path]:
    """Yields a private folder that lasts as long as the launch."""
    folder = _launches() / f"{client_id}.{os.getpid()}"
    alive = FileLock(folder / "lock", mode=0o600)
    running_launches()
    with _listing():
        home.private_folder(folder)
        alive.acquire()
    try:
        yield folder
    finally:
        alive.release()
        running_launches()


def running_launches() -> list[Path]:
    """Their folders, named CLIENT.PID. Those of launches that have ended are removed."""
    if not _launches().is_dir():
        return []
    alive = []
    with _listing():
        for folder in sorted(filter(Path.is_dir, _launches().iterdir())):
            try:
                with FileLock(folder / "lock", mode=0o600, timeout=0):
                    pass
                shutil.rmtree(folder)
            except Timeout:
                alive.append(folder)
    return alive


def refuse_while_clients_run(advice: str) -> None:
    if names := [f"{folder.stem} (pid {folder.suffix[1:]})" for folder in running_launches()]:
        raise HctxError(f"Launched clients are running: {', '.join(names)}. {advice}")


def mark_stopped_on_purpose() -> None:
    for folder in running_launches():
        home.private_file(folder / _STOPPED)


def was_stopped_on_purpose(folder: Path) -> bool:
    return (folder / _STOPPED).exists()
