"""Narrowing a text to some of its lines: by their numbers, or by a pattern."""

import re
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from hctx_core import HctxError

if TYPE_CHECKING:
    import regex

MOST_CONTEXT = 1000  # lines on either side of a match

_RANGE = re.compile(r"(\d{1,12})(?:([-:–])(\d{0,12}))?|(-\d{1,12})")
_PATTERN_SECONDS = 2.0

type Lines = Iterable[tuple[int, str]]  # each with its number


def parse_ranges(written: str) -> list[tuple[int, int]]:
    """`A-B`, `A-`, `A` or `-N`, with commas between. For the last N lines, the first number is negative."""
    parts = "".join(written.split()).split(",")
    if len(parts) == 2 and all(map(str.isdecimal, parts)):  # as sed writes a range
        parts = ["-".join(parts)]
    ranges = []
    for found in map(_RANGE.fullmatch, parts):
        first = int(found[1] or found[4]) if found else 0
        last = int(found[3] or sys.maxsize) if found and (found[2] or found[4]) else first
        if not first or last < first:
            raise HctxError(
                "lines must be ranges such as 10-40 or 10-40,90-95, counted from 1, "
                f"or -20 for the last 20, not {written!r}"
            )
        ranges.append((first, last))
    return ranges


def within(ranges: list[tuple[int, int]], lines: Lines) -> Lines:
    end = max(last for _, last in ranges)
    for number, line in lines:
        if number > end:
            return
        if any(first <= number <= last for first, last in ranges):
            yield number, line


def numbered(lines: Lines) -> Iterator[str]:
    return (_row(number, ":", line) for number, line in lines)


def compile_pattern(pattern: str) -> "regex.Pattern[str]":
    # `regex` rather than `re`, because it can give up on a pattern that would run for ever.
    import regex  # slow to import

    try:
        return regex.compile(pattern)
    except regex.error:
        return regex.compile(regex.escape(pattern))  # such as `main(`, which is meant as it stands


def matches(pattern: "regex.Pattern[str]", lines: Lines, context: int) -> Iterator[str]:
    """As grep prints them: `12:` for a match, `13-` for a line near one, and `--` between groups."""
    waiting: deque[tuple[int, str]] = deque(maxlen=context)
    last_match = last_shown = None
    for number, line in lines:
        if _is_match(pattern, line.rstrip("\r\n")):
            leading = [(at, text) for at, text in waiting if at >= number - context]
            if context and last_shown and number - len(leading) > last_shown + 1:
                yield "--\n"
            yield from (_row(at, "-", text) for at, text in leading)
            yield _row(number, ":", line)
            waiting.clear()
            last_match = last_shown = number
        elif last_match and number <= last_match + context:
            yield _row(number, "-", line)
            last_shown = number
        else:
            waiting.append((number, line))


def _is_match(pattern: "regex.Pattern[str]", line: str) -> bool:
    try:
        return pattern.pattern in line or bool(pattern.search(line, timeout=_PATTERN_SECONDS))
    except TimeoutError:
        raise HctxError(f"the pattern {pattern.pattern!r} takes too long; use a simpler one") from None


def _row(number: int, sign: str, line: str) -> str:
    return f"{number}{sign} {line.rstrip('\r\n')}\n"
