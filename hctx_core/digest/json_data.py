"""JSON: its shape, shown by the first line in which each key occurs, and any value that reports a failure."""

import re
from collections.abc import Iterator

from hctx_core.digest.excerpt import Kind, Pick, in_order, ungutter

_OPENING = re.compile(r'\s*(?:\[\s*)*(?:\{\s*"|\[\s*"|\{\s*\})')
_MEMBER = re.compile(r'"((?:[^"\\\n]|\\.){1,80})"\s*:\s*("(?:[^"\\\n]|\\.){0,120}(")?|[\[{]|[\w.+-]+)')
_FAILURE = re.compile(
    r'(?i)"(?:errors?|exception|错误)"\s*:\s*(?!null|false|0\b|""|\[\]|\{\})\S'
    r'|:\s*"(?:error|fatal|fail(?:ed|ure)?|失败|错误|异常)\b'
)


def _matches(lines: list[str], source: str) -> bool:
    return bool(_OPENING.match("".join(map(ungutter, lines[:5]))))


def _picks(lines: list[str]) -> Iterator[Pick]:
    # Minified JSON is one line, so members are quoted one by one.
    shape: dict[str, tuple[int, Pick]] = {}
    failures = []
    for position, line in enumerate(lines):
        bare = ungutter(line)
        depth = len(bare) - len(bare.lstrip())
        for member in _MEMBER.finditer(line):
            if member[1] not in shape:
                cut_short = member[2].startswith('"') and not member[3]
                shape[member[1]] = depth, Pick(position, member[0] + "…" * cut_short)
        for failure in _FAILURE.finditer(line):
            failures.append(Pick(position, line[max(0, failure.start() - 80) : failure.end() + 100]))
            if len(failures) > 20:
                break
    yield from failures[:3]
    yield from (pick for _, pick in sorted(shape.values(), key=lambda entry: entry[0]))
    yield from failures[3:]
    if len(lines) > 1:
        shown = {pick.position for _, pick in shape.values()}
        yield from (
            pick for pick in in_order(lines) if len(pick.text.strip()) > 2 and pick.position not in shown
        )


JSON_DATA = Kind("JSON", _matches, _picks)
