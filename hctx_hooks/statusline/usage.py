"""Token counts, from wherever they are given."""

CUMULATIVE = ("total_tokens", "cumulative_tokens", "session_tokens")

_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")


def number(fields: object, *keys: str) -> float | None:
    """The first of these fields that holds a count."""
    for value in map(fields.get, keys) if isinstance(fields, dict) else ():
        if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 1e15:
            return value
    return None


def counts_of(usage: object) -> list[int]:
    """Input, cache writes, cache reads and output. The first three are the context."""
    return [int(number(usage, key) or 0) for key in _COUNTS]
