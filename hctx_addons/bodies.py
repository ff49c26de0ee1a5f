"""Bodies out of their content encoding, within a limit."""

import zlib
from collections.abc import Callable
from typing import Any

import brotli
from mitmproxy import http

from hctx_core.zstandard import zstd

# A history may be of any size. These limits only stop a small body from unpacking to a huge one.
MOST_BYTES = 128 * 2**20
_MOST_GROWTH = 50  # times its packed size, which a body past `MOST_BYTES` may unpack to
TOO_LARGE = f"the body unpacks to over {MOST_BYTES >> 20} MB, and over {_MOST_GROWTH} times its size"


class Decoder:
    """Raises ValueError for an encoding that we do not know, and for a body that is damaged or too large."""

    def __init__(self, encoding: str) -> None:
        self._taken = self._given = 0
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
        self._taken += len(chunk)
        left = max(MOST_BYTES, self._taken * _MOST_GROWTH) - self._given
        try:
            plain = self._decode(chunk, left + 1) if chunk else b""
        except (zlib.error, brotli.error, zstd.ZstdError):
            raise ValueError("the body does not match its content encoding") from None
        self._given += len(plain)
        if len(plain) > left:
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
    """For a truncated body, as much as can be decoded."""
    return Decoder(encoding).feed(content)


def of_request(request: http.Request) -> bytes:
    return decoded(request.raw_content or b"", request.headers.get("content-encoding", ""))
