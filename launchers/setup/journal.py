"""What setup has changed, file by file. Undoing reads this, so it works whatever has moved since."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import msgspec
from filelock import FileLock
from msgspec import Struct

from hctx_core import HctxError, home
from launchers.setup.changes import Change

type Feature = Literal["server", "rules", "base URL", "hooks", "status line", "plugin", "shim", "editor"]


class AppliedChange(Struct):
    client: str
    feature: Feature
    change: Change
    replaced: list[Any] = []  # the user's own value, if there was one
    came_first: bool = False  # a default that was alone in its section when we wrote it

    def is_like(self, other: "AppliedChange") -> bool:
        return (self.client, self.change) == (other.client, other.change)


class FileRecord(Struct):
    entries: list[AppliedChange] = []
    written: str = ""  # the hash of the file as we left it
    original: str = ""  # the backup from before our first change, while nobody else has changed the file
    created: list[str] = []  # the file and the folders above it, as far as they were missing
    sections: list[tuple[str | int, ...]] = []  # those that we had to add


class Journal(Struct):
    files: dict[str, FileRecord] = {}
    service_for_base_urls: bool = False  # installed only for base URLs, so removed with the last one

    def entries(self, client: str | None = None) -> list[tuple[Path, AppliedChange]]:
        return [
            (Path(file), entry)
            for file, record in self.files.items()
            for entry in record.entries
            if client in (None, entry.client)
        ]

    def features(self, client: str) -> list[Feature]:
        return list(dict.fromkeys(entry.feature for _, entry in self.entries(client)))

    def clients(self, feature: Feature | None = None) -> list[str]:
        return sorted({entry.client for _, entry in self.entries() if feature in (None, entry.feature)})

    def save(self) -> None:
        home.write_private(_file(), msgspec.json.format(msgspec.json.encode(self)))


def _file() -> Path:
    return home.state_folder() / "setup.json"


def backups_folder() -> Path:
    return home.state_folder() / "backups"


def read_journal() -> Journal:
    try:
        return msgspec.json.decode(_file().read_bytes(), type=Journal)
    except FileNotFoundError:
        return Journal()
    except msgspec.DecodeError:
        raise HctxError(
            f"{_file()} is damaged, or from a newer hctx. The files as they were are in {backups_folder()}. "
            "Delete it and run the same `hctx setup` again to record our entries anew."
        ) from None


@contextmanager
def locked_journal() -> Iterator[Journal]:
    with FileLock(home.private_folder(home.state_folder()) / "setup.lock", mode=0o600):
        yield read_journal()
