"""JSON by the standard library's own C code. The `json` package around it imports `re`, which takes as
long as all the rest of a hook."""

from _json import encode_basestring_ascii, make_scanner


class _Options:
    strict = False
    object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


_scan = make_scanner(_Options)  # type: ignore[arg-type]


def loads(text: str) -> object:
    """None for what is not JSON."""
    try:
        return _scan(text.lstrip("\ufeff \t\r\n"), 0)[0]
    except Exception:  # without `json` loaded, the scanner's errors are of several types
        return None


def fields_of(value: object) -> dict[str, object]:
    """An object as it is, or from its JSON. Anything else has no fields."""
    if isinstance(value, bytes):
        value = decoded(value)
    parsed = loads(value) if isinstance(value, str) else value
    return parsed if isinstance(parsed, dict) else {}


def decoded(content: bytes) -> str:
    try:
        return content.decode()
    except UnicodeDecodeError:  # a Windows shell or editor has recoded it
        from hctx_core.text import decode_foreign
        from hctx_hooks import libraries

        libraries.load()
        return decode_foreign(content) or ""


def dumps(value: object) -> str:
    if isinstance(value, str):
        return encode_basestring_ascii(value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{dumps(key)}: {dumps(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(dumps, value)) + "]"
    return "null" if value is None else str(value).lower()
