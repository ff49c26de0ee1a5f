"""Text to bytes and back."""

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "gb18030", "cp1252"]


def to_bytes(text: str) -> bytes:
    """Lossless, also for the lone surrogates that clients send."""
    return text.encode(errors="surrogatepass")


def from_bytes(content: bytes) -> str:
    """The inverse of `to_bytes`."""
    return content.decode(errors="surrogatepass")


def decode_foreign(content: bytes) -> str | None:
    """The text of a file as its owner saved it, or None if it is not text."""
    import charset_normalizer  # slow to import, and hooks seldom need it

    best = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=1.0).best()
    return None if best is None else str(best)
