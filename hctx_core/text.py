"""Text to bytes and back."""

import codecs
import locale
import re

_SAMPLE_BYTES = 65536
_NOT_ASCII = re.compile(rb"[\x80-\xff]")
_NOT_IN_TEXT = bytes(range(14, 27))  # control characters; the others occur in text, for layout
# The detector takes the user's locale as a hint, in the form of a country's top-level domain.
_COUNTRIES = {"cp936": "cn", "gbk": "cn", "cp932": "jp", "cp949": "kr", "cp950": "tw", "cp1251": "ru"}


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
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf_16"
    if _is_binary(content[:8192]):
        return None
    if content.isascii() or not (first := _NOT_ASCII.search(content)):
        return "utf_8"
    sample = content[max(first.start() - 100, 0) : first.start() + _SAMPLE_BYTES]
    if _is_mostly_utf_8(sample):
        return "utf_8_sig"
    from frostwork.encoding import autodetect_encoding, codec_name  # slow to import, and seldom needed

    country = _COUNTRIES.get(locale.getencoding().lower(), "com")
    if len(sample) > _SAMPLE_BYTES // 2:  # end on a byte below "0", which is never part of a wide character
        sample = sample.rstrip(bytes(range(ord("0"), 256))) or sample
    name = codec_name(autodetect_encoding(sample, url=f"http://example.{country}"))
    return "gb18030" if name == "gbk" else name  # its superset, as in browsers


def _is_binary(start: bytes) -> bool:
    odd = len(start) - len(start.translate(None, _NOT_IN_TEXT))
    return bytes(6) in start or odd > 2 + len(start) // 100


def _is_mostly_utf_8(sample: bytes) -> bool:
    """A few broken characters, as `head -c` leaves them, do not make it something else.

    A whole character of two bytes counts half as much as one of three, since GBK often forms one by chance.
    """
    text = sample.decode(errors="ignore")
    whole_bytes = len(text.encode())
    return len(sample) - whole_bytes <= (whole_bytes - len(text)) / 2
