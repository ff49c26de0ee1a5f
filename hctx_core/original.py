"""An original: anything that is kept under a `ctx://` reference."""

import base64
import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

SCHEME = "ctx://"
REF = re.compile(rf"{SCHEME}[0-9a-z]{{12}}")
BLOCK_BYTES = 65536  # content is stored in blocks of this size, so that any range is cheap to read
IMAGE_TYPES = (
    "image/png",
    "image/jpeg",
    "image/gif",
    "image/webp",
)  # models take these, and none can run code

type Kind = Literal["text", "media", "episode", "chapter", "summary", "fold"]


class Child(NamedTuple):
    """Another original that this one refers to. In full, it stands in place of bytes `start:end`."""

    ref: str
    start: int = 0
    end: int = 0


@dataclass(frozen=True)
class Original:
    content: bytes | Path  # UTF-8 unless it is media; a path keeps a huge output out of memory
    kind: Kind = "text"
    title: str = ""  # where it came from, such as the command that printed it
    media_type: str = ""
    children: tuple[Child, ...] = ()

    def blocks(self) -> Iterator[bytes]:
        if isinstance(self.content, bytes):
            for start in range(0, len(self.content), BLOCK_BYTES):
                yield self.content[start : start + BLOCK_BYTES]
            return
        with self.content.open("rb") as file:
            yield from iter(lambda: file.read(BLOCK_BYTES), b"")

    @cached_property
    def checksum(self) -> bytes:
        # The kind counts: an episode that a tool printed back is a text, without the episode's children.
        digest = hashlib.sha256(f"{self.kind}\0".encode())
        for block in self.blocks():
            digest.update(block)
        return digest.digest()

    @cached_property
    def ref(self) -> str:
        return SCHEME + base64.b32encode(self.checksum[:10])[:12].decode().lower()
