"""JSON: its shape, shown by the first line in which each key occurs."""

import re
from collections.abc import Iterator

from hctx_core.digest.excerpt import Kind, Pick, ungutter

_OPENING = re.compile(r'\s*(?:\[\s*)*(?:\{\s*"|\[\s*"|\{\s*\})')
_MEMBER = re.compile(r'"((?:[^"\\\n]|\\.){1,80})"\s*:\s*("(?:[^"\\\n]|\\.){0,120}(")?|[\[{]|[\w.+-]+)')
_SHORT_LINE = 400
_MOST_KEYS = 30


def _matches(lines: list[str], source: str) -> bool:
    return bool(_OPENING.match("".join(map(ungutter, lines[:5]))))


def _picks(lines: list[str]) -> Iterator[Pick]:
    shape: dict[str, tuple[int, Pick]] = {}
    for position, line in enumerate(lines):
        bare = ungutter(line)
        depth = len(bare) - len(bare.lstrip())
        for member in _MEMBER.finditer(line):
            if member[1] not in shape:
                # Minified JSON is one long line. There, the member's text says which record to quote.
                shape[member[1]] = depth, Pick(position, line if len(line) <= _SHORT_LINE else member[0])
    return (pick for _, pick in sorted(shape.values(), key=lambda entry: entry[0])[:_MOST_KEYS])


JSON_DATA = Kind("JSON", _matches, _picks)
