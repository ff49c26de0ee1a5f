"""Inside a chunk: how well it answers, and with which lines."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache, reduce
from math import sumprod
from operator import or_
from typing import NamedTuple

from hctx_core.digest.terminal import clean
from hctx_core.search.chunks import LEADS_ON, Chunk, cut_before
from hctx_core.search.outlines import SEPARATOR
from hctx_core.search.query import Query
from hctx_core.search.sightings import Sighted, terms_of

PART_BYTES = 240  # a longer line is judged in parts
_WHOLE_LINE_PARTS = 4  # and one with more than these is shown in parts too
# A line such as `MAX_TRIES = 5`. The part from `=` on is much quicker to look for, so it is tried first.
_STARTS_VALUE = re.compile(rb"[=:] ?[-\d\"'`]")
_SETS_VALUE = re.compile(rb"([A-Za-z_][\w.-]*+)[\"']?(?:: [\w.]+)? ?(?::(?==))?" + _STARTS_VALUE.pattern)

# What a word of the query is worth to a line: in it, near it, in the heading, the source's name or the chunk.
_BY_PLACE = 1, 0.65, 0.7, 0.5, 0.35
# Extra for a line that has the words in the query's order, or as typed, and for a section named by them.
_IN_ORDER, _VERBATIM, _NAMES_SECTION = 0.3, 0.4, 0.25
_NAMES_VALUE = 0.8  # and for a line that gives a value to a name made of them
# Lines near a match get this share of its worth for each 100 bytes between. An answer more often follows it.
_FADE_AFTER, _FADE_BEFORE = 0.7, 0.45
_LINE_NUMBER_BYTES = 6


class Line(NamedTuple):
    number: int
    text: str


class Passage:
    def __init__(self, chunk: Chunk, query: Query, edges: tuple[bool, bool], source: str = "") -> None:
        """`edges` says whether the chunk starts, and ends, together with a line."""
        self.chunk, self._query, self._edges, self._source = chunk, query, edges, source
        self._parts, self._numbers = _parts_and_numbers(chunk)
        names = [name.encode().replace(b"\n", b" ") for name in (chunk.heading, source)]
        # By their position, the parts that have a word of the query.
        self._found = query.spotter.by_line([*self._parts, *names])
        in_heading = self._found.pop(len(self._parts), 0)
        in_source = self._found.pop(len(self._parts) + 1, 0)
        self._bonus = {at: self._bonus_of(self._parts[at], seen) for at, seen in self._found.items()}
        around = in_heading, in_source, reduce(or_, self._found.values(), 0) & query.spotter.all_terms

        self._answers = self._answers_within(around)
        self.score = max(self._answers.values()) if self._answers else _worth(query, 0, 0, *around)
        if in_heading and (name := terms_of(chunk.heading.rpartition(SEPARATOR)[2].encode()).split()):
            named = sum(term in query.meanings for term in name) / len(name)
            self.score += _NAMES_SECTION * named**0.5 * sum(query.match(query.spotter.in_terms(name)).worths)

    @cached_property
    def text(self) -> str:
        return self.chunk.text.decode(errors="replace")

    def with_text(self, text: str) -> "Passage":
        return Passage(self.chunk._replace(text=text.encode()), self._query, self._edges, self._source)

    def lines(self, budget: int) -> list[Line]:
        """The best lines and their surroundings, in about `budget` bytes."""
        chosen: set[int] = set()
        for at in self._best_first:
            more = [each for each in self._whole_around(at) if each not in chosen]
            for each in more:
                budget -= len(self._parts[each]) + _LINE_NUMBER_BYTES
            if budget < 0 and chosen:
                break
            chosen.update(more)
        # The parts of a line are put together again, with an ellipsis for what is left out.
        texts: dict[int, str] = {}
        for at in sorted(chosen):
            number, text = self._line_of(at)
            before = "" if number in texts or self._opens_line(at) else "…"
            after = "" if at + 1 in chosen or self._closes_line(at) else "…"
            texts[number] = f"{texts.get(number, '')}{before}{text}{after}"
        return [Line(number, clean(text).rstrip()) for number, text in texts.items()]

    def _line_of(self, at: int) -> Line:
        return Line(self._numbers[at], self._parts[at].decode(errors="replace"))

    def _opens_line(self, at: int) -> bool:
        if at:
            return self._numbers[at - 1] != self._numbers[at]
        return self._edges[0] or self._numbers[at] > self.chunk.line

    def _closes_line(self, at: int) -> bool:
        return self._numbers[at + 1] != self._numbers[at] if at + 1 < len(self._parts) else self._edges[1]

    def _whole_around(self, at: int) -> range:
        """The parts that are shown with this one: its line, and what a heading or a colon leads to."""
        parts = self._parts
        first, end = self._bounds_of_line(at)
        while end < len(parts) and end - first < _WHOLE_LINE_PARTS and LEADS_ON.match(parts[end - 1]):
            _, end = self._bounds_of_line(end)
        return range(first, end)

    def _bounds_of_line(self, at: int) -> tuple[int, int]:
        """Of the part alone, if its line is too long to show."""
        numbers = self._numbers
        first, end = bisect_left(numbers, numbers[at]), bisect_right(numbers, numbers[at])
        return (first, end) if end - first <= _WHOLE_LINE_PARTS else (at, at + 1)

    @property
    def best_line(self) -> Line:
        return self._line_of(self._best_first[0])

    @property
    def around_best_line(self) -> list[Line]:
        at = self._best_first[0] if self._parts else 0
        return self.all_lines[max(at - 3, 0) : at + 4]

    @cached_property
    def all_lines(self) -> list[Line]:
        return [self._line_of(at) for at in range(len(self._parts))]

    @cached_property
    def _best_first(self) -> list[int]:
        # A word that is on every line of this chunk does not tell which line to show.
        worths_of = {at: self._query.match(sighted).worths for at, sighted in self._found.items()}
        lines_with = [len(of_word) - of_word.count(0) for of_word in zip(*worths_of.values(), strict=True)]
        discounts = [max(count, 1) ** -0.5 for count in lines_with]
        values = [0.0] * len(self._parts)
        for at, worths in worths_of.items():
            values[at] = self._answers[at] * (sumprod(worths, discounts) + self._bonus[at])
        distances = [len(part) / 100 + 0.1 for part in self._parts]
        for at in range(1, len(values)):
            if (faded := values[at - 1] * _FADE_AFTER ** distances[at]) > values[at]:
                values[at] = faded
        for at in reversed(range(len(values) - 1)):
            if (faded := values[at + 1] * _FADE_BEFORE ** distances[at]) > values[at]:
                values[at] = faded
        return sorted(range(len(values)), key=values.__getitem__, reverse=True)

    def _answers_within(self, around: tuple[Sighted, ...]) -> dict[int, float]:
        """How well each found line answers, with the two lines on either side."""
        query, found, terms = self._query, self._found.get, self._query.spotter.all_terms
        answers = {}
        for at, in_line in self._found.items():
            nearby = found(at - 2, 0) | found(at - 1, 0) | found(at + 1, 0) | found(at + 2, 0)
            answers[at] = _worth(query, in_line & terms, nearby & terms & ~in_line, *around) + self._bonus[at]
        return answers

    def _bonus_of(self, text: bytes, sighted: Sighted) -> float:
        query = self._query
        match = query.match(sighted)
        bonus = _IN_ORDER * match.in_order + (_VERBATIM if text.lower().find(query.typed) >= 0 else 0)
        if match.word_count > 1 and _STARTS_VALUE.search(text) and (sets := _SETS_VALUE.search(text)):
            in_name = query.match(query.spotter.in_terms(terms_of(sets[1]).split()))
            if in_name.word_count > 1:
                bonus += _NAMES_VALUE * sum(in_name.worths)
        return bonus


@lru_cache(maxsize=128)  # most lines are alike in this
def _worth(query: Query, *by_place: Sighted) -> float:
    """Each word of the query counts once, where it is worth most."""
    best = [0.0] * len(query.words)
    for sighted, factor in zip(by_place, _BY_PLACE, strict=True):
        for at, worth in enumerate(query.match(sighted).worths if sighted else ()):
            if worth * factor > best[at]:
                best[at] = worth * factor
    return sum(best)


@lru_cache(maxsize=128)
def _parts_and_numbers(chunk: Chunk) -> tuple[list[bytes], list[int]]:
    """Its lines, without the blank ones and with the long ones cut up, and each part's line number."""
    parts: list[bytes] = []
    numbers: list[int] = []
    for number, line in enumerate(chunk.text.split(b"\n"), chunk.line):
        if len(line) > PART_BYTES:
            parts += _cut_up(line)
            numbers += [number] * (len(parts) - len(numbers))
        elif line.strip():
            parts.append(line)
            numbers.append(number)
    return parts, numbers


def _cut_up(line: bytes) -> Iterator[bytes]:
    start = 0
    while len(line) - start > PART_BYTES:
        cut = cut_before(line, start, start + PART_BYTES)
        yield line[start:cut]
        start = cut
    yield line[start:]
