"""Text to bytes and back."""

import re

_SAMPLE_BYTES = 8192
_UTF_16 = re.compile(rb"\A\xff\xfe|\A\xfe\xff|\0[\n-~]\0[\n-~]|[\n-~]\0[\n-~]\0")
_NOT_ASCII = re.compile(rb"[\x80-\xff]")
# Two Chinese characters in a row, or one that is no part of a word. Western text hardly ever has such bytes.
_CHINESE = re.compile(rb"[\x81-\xfe]{4}|(?<![A-Za-z\x80-\xff])[\xa1-\xf7][\xa1-\xfe](?![A-Za-z\x80-\xff])")
_NOT_IN_TEXT = bytes([*range(1, 7), *range(14, 27), *range(28, 32)])


def to_bytes(text: str) -> bytes:
    """Lossless, also for the lone surrogates that clients send."""
    return text.encode(errors="surrogatepass")


def from_bytes(content: bytes) -> str:
    """The inverse of `to_bytes`."""
    return content.decode(errors="surrogatepass")


def well_formed(text: str) -> str:
    """With "?" for each lone surrogate, which SQLite and UTF-8 refuse."""
    return text.encode(errors="replace").decode()


def decode_foreign(content: bytes) -> str | None:
    """The text of a file as its owner saved it, or None if it is not text."""
    encoding = encoding_of(content)
    return None if encoding is None else content.decode(encoding, errors="replace")


def encoding_of(content: bytes) -> str | None:
    """None for binary data. The content may be a sample, cut in the middle of a character."""
    start = content[:_SAMPLE_BYTES]
    if b"\0" * 4 in start:
        return None
    if _UTF_16.search(start):
        return _likeliest(start[: len(start) & ~1], ["utf_16", "utf_16_le", "utf_16_be"])
    if len(start.translate(None, _NOT_IN_TEXT)) < len(start) * 0.97 - 2:
        return None
    if content.isascii() or not (first := _NOT_ASCII.search(content)):
        return "utf_8"
    sample = content[first.start() : first.start() + 8 * _SAMPLE_BYTES]
    # A few broken characters, as `head -c` leaves them, do not make UTF-8 something else.
    text = sample.decode(errors="ignore")
    if len(sample) - len(text.encode()) <= len(text) - len(text.encode("ascii", errors="ignore")):
        return "utf_8_sig"
    if b"\0" in start:
        return None
    if len(sample) > _SAMPLE_BYTES:  # no byte below "0" is part of a wider character
        sample = sample.rstrip(bytes(range(ord("0"), 256))) or sample
    lead = content[max(first.start() - 200, 0) : first.start()]
    # A few Chinese words among much code are too few for statistics.
    if _CHINESE.search(lead + sample) and "\ufffd" not in sample.decode("gb18030", errors="replace")[:-1]:
        return "gb18030"
    return _likeliest(lead + sample, ["gb18030", "cp1252"]) or "utf_8_sig"


def _likeliest(sample: bytes, encodings: list[str]) -> str | None:
    import charset_normalizer  # slow to import, and hooks seldom need it

    best = charset_normalizer.from_bytes(sample, cp_isolation=encodings, threshold=1.0).best()
    return best.encoding if best else None
