"""Bodies out of their content encoding, within a limit."""

import zlib
from collections.abc import Callable
from typing import Any

import brotli

from hctx_core.zstandard import zstd

MOST_BYTES = 128 * 2**20  # four times what any provider takes
TOO_LARGE = f"the body is larger than {MOST_BYTES >> 20} MB"


class Decoder:
    """Raises ValueError for an encoding that we do not know, and for a body that is damaged or too large."""

    def __init__(self, encoding: str) -> None:
        self._left = MOST_BYTES
        self._decode: Callable[[bytes, int], bytes]
        match encoding.strip().lower():
            case "" | "identity":
                self._decode = lambda chunk, _: chunk
            case "gzip" | "deflate":
                self._decode = _frame_by_frame(lambda: zlib.decompressobj(zlib.MAX_WBITS | 32))
            case "br":
                stream = brotli.Decompressor()
                self._decode = lambda chunk, most: stream.process(chunk, output_buffer_limit=most)
            case "zstd":
                self._decode = _frame_by_frame(zstd.ZstdDecompressor)
            case _:
                raise ValueError("the body's content encoding is not one that we know")

    def feed(self, chunk: bytes) -> bytes:
        try:
            plain = self._decode(chunk, self._left + 1) if chunk else b""
        except (zlib.error, brotli.error, zstd.ZstdError):
            raise ValueError("the body does not match its content encoding") from None
        self._left -= len(plain)
        if self._left < 0:
            raise ValueError(TOO_LARGE)
        return plain


def _frame_by_frame(new_frame: Callable[[], Any]) -> Callable[[bytes, int], bytes]:
    """In gzip as in zstd, a body may be several compressed pieces in a row."""
    frame = new_frame()

    def decode(chunk: bytes, most: int) -> bytes:
        nonlocal frame
        pieces = []
        while chunk and most > 0:
            pieces.append(frame.decompress(chunk, most))
            chunk, most = frame.unused_data, most - len(pieces[-1])
            if frame.eof:
                frame = new_frame()
        return b"".join(pieces)

    return decode


def decoded(content: bytes, encoding: str) -> bytes:
    """A body that breaks off gives its start."""
    return Decoder(encoding).feed(content)
