"""What every kind of digest is made of: lines quoted from the output, inside a fence."""

import re
from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

from hctx_core.calls.file_reads import GUTTER
from hctx_core.digest.terminal import clean

FENCE = "| "


class Pick(NamedTuple):
    position: int  # counted from 0
    text: str  # the line or its start


class Kind(NamedTuple):
    name: str
    matches: Callable[[list[str], str], bool]  # given the first lines, and the path or command
    picks: Callable[[list[str]], Iterable[Pick]]  # its outline, best first
    is_document: bool = False  # code or prose, in which a word such as "error" does not report one
    place_of: Callable[[str], str] | None = None  # the file or folder under which a line is counted
    counted_as: str = ""  # the heading of those counts


def fence(text: str, mark: str = FENCE) -> str:
    """Mark every line. There is no closing mark, so nothing in the text can end the quotation."""
    return mark + clean(text).replace("\n", f"\n{mark}")


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def ungutter(line: str) -> str:
    return line[found.end() :] if (found := GUTTER.match(line)) else line


def mostly(pattern: re.Pattern[str], lines: list[str], share: float) -> bool:
    """Whether the pattern occurs in more than that share of the non-blank lines."""
    filled = [line for line in lines if line.strip()]
    hits = filter(pattern.search, map(ungutter, filled))
    too_few = int(len(filled) * share)
    return next(islice(hits, too_few, None), None) is not None  # stops at the first hit beyond that


def in_order(lines: list[str]) -> Iterable[Pick]:
    return (Pick(position, line) for position, line in enumerate(lines))


def matching(pattern: re.Pattern[str], lines: list[str]) -> Iterable[Pick]:
    return (Pick(position, line) for position, line in enumerate(lines) if pattern.match(line))
