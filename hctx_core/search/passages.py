"""Inside a chunk: how well it answers, and with which lines."""

import re
from functools import cached_property, lru_cache
from itertools import pairwise
from math import sumprod
from typing import NamedTuple

from hctx_core.digest.terminal import clean
from hctx_core.search.chunks import LEADS_ON, Chunk, cut_before
from hctx_core.search.outlines import SEPARATOR
from hctx_core.search.query import Query, Worths
from hctx_core.search.terms import Terms

PART_BYTES = 240  # a longer line is judged in parts
_WHOLE_LINE_PARTS = 4  # and one with more than these is shown in parts too
# A line such as `MAX_TRIES = 5`. The part from `=` on is much quicker to look for, so it is tried first.
_STARTS_VALUE = re.compile(rb"[=:] ?[-\d\"'`]")
_SETS_VALUE = re.compile(rb"([A-Za-z_][\w.-]*+)[\"']?(?:: [\w.]+)? ?(?::(?==))?" + _STARTS_VALUE.pattern)

# What a word of the query is worth to a line, by where it stands.
_IN_HEADING, _NEARBY, _IN_SOURCE, _IN_CHUNK = 0.7, 0.65, 0.5, 0.35
_NEARBY_LINES = 2
# Extra for a line that has the words in the query's order, or as typed, and for a section named by them.
_IN_ORDER, _VERBATIM, _NAMES_SECTION = 0.3, 0.4, 0.25
_NAMES_VALUE = 0.8  # and for a line that gives a value to a name made of them
# Lines near a match get this share of its worth for each 100 bytes between. An answer more often follows it.
_FADE_AFTER, _FADE_BEFORE = 0.7, 0.45
_LINE_NUMBER_BYTES = 6


class Line(NamedTuple):
    number: int
    text: str


class _Part(NamedTuple):
    number: int
    text: bytes
    opens_line: bool
    closes_line: bool


class Passage:
    def __init__(
        self, chunk: Chunk, query: Query, terms: Terms, edges: tuple[bool, bool], source: str = ""
    ) -> None:
        """`edges` says whether the chunk starts, and ends, together with a line."""
        self._query, self._terms, self.text = query, terms, chunk.text.decode(errors="replace")
        self.chunk, self._edges, self._source = chunk, edges, source
        self._parts = _parts(chunk, *edges)
        # By their position, the parts that have a word of the query: its worth in them, and their bonus.
        self._found: dict[int, Worths] = {}
        self._bonus: dict[int, float] = {}
        for at, text in self._parts_with_clues():
            if any(worths := query.worths_in(sequence := terms.of(text).split())):
                self._found[at], self._bonus[at] = worths, self._bonus_of(text, sequence)
        in_heading = self._worths_in(chunk.heading.encode())
        in_chunk = (_scaled(worths, _IN_CHUNK) for worths in set(self._found.values()))
        in_source = _scaled(self._worths_in(source.encode()), _IN_SOURCE)
        around = tuple(map(max, _scaled(in_heading, _IN_HEADING), in_source, *in_chunk))

        self._answers = self._answers_within(around)
        self.score = max(self._answers.values(), default=sum(around))
        if any(in_heading) and (name := terms.of(chunk.heading.rpartition(SEPARATOR)[2].encode()).split()):
            named = sum(term in query.meanings for term in name) / len(name)
            self.score += _NAMES_SECTION * named**0.5 * sum(query.worths_in(name))

    def with_text(self, text: str) -> "Passage":
        return Passage(
            self.chunk._replace(text=text.encode()), self._query, self._terms, self._edges, self._source
        )

    def lines(self, budget: int) -> list[Line]:
        """The best lines and their surroundings, in about `budget` bytes."""
        chosen: set[int] = set()
        for at in self._best_first:
            more = set(self._whole_around(at)) - chosen
            budget -= sum(len(self._parts[each].text) + _LINE_NUMBER_BYTES for each in more)
            if budget < 0 and chosen:
                break
            chosen |= more
        # The parts of a line are put together again, with an ellipsis for what is left out.
        texts: dict[int, str] = {}
        for at in sorted(chosen):
            number, text, opens_line, closes_line = self._parts[at]
            before = "" if opens_line or number in texts else "…"
            after = "" if closes_line or at + 1 in chosen else "…"
            texts[number] = f"{texts.get(number, '')}{before}{text.decode(errors='replace')}{after}"
        return [Line(number, clean(text).rstrip()) for number, text in texts.items()]

    def _whole_around(self, at: int) -> range:
        """The parts that are shown with this one: its line, and what a heading or a colon leads to."""
        parts = self._parts
        line = self._line_at(at)
        first, end = line.start, line.stop
        while end < len(parts) and end - first < _WHOLE_LINE_PARTS and LEADS_ON.match(parts[end - 1].text):
            end = self._line_at(end).stop
        return range(first, end)

    def _line_at(self, at: int) -> range:
        if self._parts[at].opens_line and self._parts[at].closes_line:
            return range(at, at + 1)
        near = range(max(at - _WHOLE_LINE_PARTS, 0), min(at + _WHOLE_LINE_PARTS + 1, len(self._parts)))
        line = [each for each in near if self._parts[each].number == self._parts[at].number]
        return range(line[0], line[-1] + 1) if len(line) <= _WHOLE_LINE_PARTS else range(at, at + 1)

    @property
    def best_line(self) -> str:
        return self._parts[self._best_first[0]].text.decode(errors="replace")

    @property
    def best_number(self) -> int:
        return self._parts[self._best_first[0]].number

    @property
    def around_best_line(self) -> list[Line]:
        at = self._best_first[0] if self._parts else 0
        return self.all_lines[max(at - 3, 0) : at + 4]

    @cached_property
    def all_lines(self) -> list[Line]:
        return [Line(part.number, part.text.decode(errors="replace")) for part in self._parts]

    @cached_property
    def _best_first(self) -> list[int]:
        # A word that is on every line of this chunk does not tell which line to show.
        lines_with = [sum(map(bool, of_word)) for of_word in zip(*self._found.values(), strict=True)]
        discounts = [max(count, 1) ** -0.5 for count in lines_with]
        values = [0.0] * len(self._parts)
        for at, worths in self._found.items():
            values[at] = self._answers[at] * (sumprod(worths, discounts) + self._bonus[at])
        distances = [len(part.text) / 100 + 0.1 for part in self._parts]
        for at in range(1, len(values)):
            values[at] = max(values[at], values[at - 1] * _FADE_AFTER ** distances[at])
        for at in reversed(range(len(values) - 1)):
            values[at] = max(values[at], values[at + 1] * _FADE_BEFORE ** distances[at])
        return sorted(range(len(values)), key=lambda at: -values[at])

    def _parts_with_clues(self) -> list[tuple[int, bytes]]:
        """Those that may have a word of the query. Only they are worth turning into terms."""
        texts = [part.text for part in self._parts]
        bare = b"\n".join(texts).lower().replace(b"_", b"").split(b"\n")
        has_clue = self._query.clues.search
        return [(at, text) for at, text in enumerate(texts) if not text.isascii() or has_clue(bare[at])]

    def _worths_in(self, text: bytes) -> Worths:
        return self._query.worths_in(self._terms.of(text).split())

    def _answers_within(self, around: Worths) -> dict[int, float]:
        """How well each found line answers. A word counts once: in the line, near it, or around it."""
        seen_from = {at: [around, worths] for at, worths in self._found.items()}
        for at, worths in self._found.items():
            from_nearby = _scaled(worths, _NEARBY)
            for other in range(at - _NEARBY_LINES, at + _NEARBY_LINES + 1):
                if other != at and other in seen_from:
                    seen_from[other].append(from_nearby)
        return {at: sum(map(max, *seen)) + self._bonus[at] for at, seen in seen_from.items()}

    def _bonus_of(self, text: bytes, sequence: list[str]) -> float:
        pairs = self._query.pairs
        in_order = len(pairs.intersection(pairwise(sequence))) / len(pairs) if pairs else 0
        bonus = _IN_ORDER * in_order + (_VERBATIM if self._query.typed in text.lower() else 0)
        if _STARTS_VALUE.search(text) and (sets := _SETS_VALUE.search(text)):
            in_name = [worth for worth in self._worths_in(sets[1]) if worth]
            if len(in_name) > 1:
                bonus += _NAMES_VALUE * sum(in_name)
        return bonus


@lru_cache(maxsize=1024)
def _scaled(worths: Worths, factor: float) -> Worths:
    return tuple(worth * factor for worth in worths)


def _parts(chunk: Chunk, opens_line: bool, closes_line: bool) -> list[_Part]:
    parts = []
    for number, line in enumerate(chunk.text.split(b"\n"), chunk.line):
        start = 0
        opens = opens_line or number > chunk.line
        while len(line) - start > PART_BYTES:
            cut = cut_before(line, start, start + PART_BYTES)
            parts.append(_Part(number, line[start:cut], opens and not start, False))
            start = cut
        if start or line.strip():
            parts.append(_Part(number, line[start:], opens and not start, True))
    if parts and not closes_line:
        parts[-1] = parts[-1]._replace(closes_line=False)
    return parts
