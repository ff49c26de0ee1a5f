"""Bodies out of their content encoding, within a limit."""

import sys
import zlib
from collections.abc import Callable

import brotli

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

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
                self._decode = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress
            case "br":
                stream = brotli.Decompressor()
                self._decode = lambda chunk, most: stream.process(chunk, output_buffer_limit=most)
            case "zstd":
                self._frame, self._decode = zstd.ZstdDecompressor(), self._frames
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

    def _frames(self, chunk: bytes, most: int) -> bytes:
        plain = bytearray()
        while chunk and len(plain) < most:
            plain += self._frame.decompress(chunk, most - len(plain))
            chunk = self._frame.unused_data
            if self._frame.eof:
                self._frame = zstd.ZstdDecompressor()
        return bytes(plain)


def decoded(content: bytes, encoding: str) -> bytes:
    """A body that breaks off gives its start."""
    return Decoder(encoding).feed(content)
