"""Inside a chunk: how well it answers, and with which lines."""

import re
from functools import cached_property, lru_cache, reduce
from math import sumprod
from operator import or_

from hctx_core.search.chunks import Chunk
from hctx_core.search.outlines import SEPARATOR
from hctx_core.search.parts import Edges, Line, Parts
from hctx_core.search.query import Query
from hctx_core.search.sightings import Sighted, terms_of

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


class Passage:
    def __init__(self, chunk: Chunk, query: Query, edges: Edges, source: str = "") -> None:
        self.chunk, self._query, self._edges, self._source = chunk, query, edges, source
        self._parts = Parts(chunk, edges)
        texts = self._parts.texts
        names = [name.encode().replace(b"\n", b" ") for name in (chunk.heading, source)]
        # By their position, the parts that have a word of the query.
        self._found = query.spotter.by_line([*texts, *names])
        in_heading = self._found.pop(len(texts), 0)
        in_source = self._found.pop(len(texts) + 1, 0)
        self._bonus = {at: self._bonus_of(texts[at], seen) for at, seen in self._found.items()}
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
            more = [each for each in self._parts.shown_with(at) if each not in chosen]
            for each in more:
                budget -= len(self._parts.texts[each]) + _LINE_NUMBER_BYTES
            if budget < 0 and chosen:
                break
            chosen.update(more)
        return self._parts.joined(chosen)

    @property
    def best_line(self) -> Line:
        return self._parts.line(self._best_first[0])

    @property
    def around_best_line(self) -> list[Line]:
        at = self._best_first[0] if self._parts.texts else 0
        return self.all_lines[max(at - 3, 0) : at + 4]

    @cached_property
    def all_lines(self) -> list[Line]:
        return [self._parts.line(at) for at in range(len(self._parts.texts))]

    @cached_property
    def _best_first(self) -> list[int]:
        # A word that is on every line of this chunk does not tell which line to show.
        worths_of = {at: self._query.match(sighted).worths for at, sighted in self._found.items()}
        lines_with = [len(of_word) - of_word.count(0) for of_word in zip(*worths_of.values(), strict=True)]
        discounts = [max(count, 1) ** -0.5 for count in lines_with]
        values = [0.0] * len(self._parts.texts)
        for at, worths in worths_of.items():
            values[at] = self._answers[at] * (sumprod(worths, discounts) + self._bonus[at])
        distances = [len(text) / 100 + 0.1 for text in self._parts.texts]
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
