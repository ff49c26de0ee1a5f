"""Reading what a client sends, which may be anything, and writing JSON.

Both use the C code behind the `json` package. The package itself imports `re`, which would make every hook
take half as long again.
"""

from _json import encode_basestring_ascii, make_encoder, make_scanner


class _Decoding:
    """What the scanner reads from a `json.JSONDecoder(strict=False)`."""

    strict = False
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_constant = float
    parse_int = int


_scan = make_scanner(_Decoding)  # type: ignore[arg-type]
_encode = make_encoder(None, repr, encode_basestring_ascii, None, ": ", ", ", False, False, True)


def dumps(value: object) -> str:
    """Like `json.dumps`."""
    return "".join(_encode(value, 0))


def fields_of(value: object) -> dict[str, object]:
    """An object as it is, or from its JSON. Anything else has no fields."""
    if isinstance(value, bytes):
        value = _decoded(value)
    if isinstance(value, str):
        try:
            value, _ = _scan(value.lstrip("\ufeff \t\r\n"), 0)
        except Exception:  # which kind depends on whether `json` is loaded
            return {}
    return value if isinstance(value, dict) else {}


def _decoded(content: bytes) -> str:
    try:
        return content.decode()
    except UnicodeDecodeError:  # a Windows shell or editor has recoded it
        from hctx_core.text import decode_foreign
        from hctx_hooks import libraries

        libraries.load()
        return decode_foreign(content) or ""
