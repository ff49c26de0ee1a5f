"""One stream of a job's output, on its way to disk."""

from collections.abc import Iterator
from io import BufferedWriter
from pathlib import Path

from hctx_core import home

HEAD_BYTES, HEAD_LINES = 256_000_000, 8_000_000  # beyond either, output is dropped except for its end
TAIL_BYTES = 1_000_000
_IN_MEMORY = 1 << 20


class Spool:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.size = 0
        self._file: BufferedWriter | None = None
        self._on_disk = self._lines = 0
        self._held = bytearray()  # what follows the part on disk
        self._disk_is_full = False

    @property
    def dropped(self) -> int:
        return self.size - self._on_disk - len(self._held)

    def write(self, data: bytes) -> None:
        self.size += len(data)
        self._held += data
        if len(self._held) < _IN_MEMORY + TAIL_BYTES:
            return
        if self._on_disk < HEAD_BYTES and self._lines < HEAD_LINES and not self._disk_is_full:
            try:
                self._file = self._file or home.private_file(self.path).open("wb")
                self._file.write(self._held[:_IN_MEMORY])
                self._file.flush()
                self._on_disk += _IN_MEMORY
                self._lines += self._held.count(b"\n", 0, _IN_MEMORY)
            except OSError:
                self._disk_is_full = True
        del self._held[:_IN_MEMORY]

    def close(self) -> None:
        if self._file:
            self._file.raw.close()

    def head(self) -> Iterator[bytes]:
        """Everything up to what was dropped. Call it once the spool is closed."""
        if self._on_disk:
            with self.path.open("rb") as file:
                for _ in range(self._on_disk // _IN_MEMORY):
                    yield file.read(_IN_MEMORY)
        if not self.dropped:
            yield bytes(self._held)

    def tail(self) -> bytes:
        """What came after the dropped part, if there is one."""
        return bytes(self._held) if self.dropped else b""
