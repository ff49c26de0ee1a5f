"""Bodies out of their content encoding, within a limit."""

import sys
import zlib

import brotli

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MOST_BYTES = 128 * 2**20  # four times what any provider takes


def decoded(content: bytes, encoding: str) -> bytes:
    """Raises ValueError unless we know the encoding. A body that breaks off gives its start."""
    try:
        match encoding.strip().lower():
            case "" | "identity":
                plain = content
            case "gzip" | "deflate":
                plain = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(content, MOST_BYTES + 1)
            case "br":
                plain = brotli.Decompressor().process(content, output_buffer_limit=MOST_BYTES + 1)
            case "zstd":
                plain = _frames(content)
            case _:
                raise ValueError("the body's content encoding is not one that we know")
    except (zlib.error, brotli.error, zstd.ZstdError):
        raise ValueError("the body does not match its content encoding") from None
    if len(plain) > MOST_BYTES:
        raise ValueError(f"the body is larger than {MOST_BYTES >> 20} MB")
    return plain


def _frames(content: bytes) -> bytes:
    plain = bytearray()
    while content and len(plain) <= MOST_BYTES:
        frame = zstd.ZstdDecompressor()
        plain += frame.decompress(content, MOST_BYTES + 1 - len(plain))
        content = frame.unused_data
    return bytes(plain)
