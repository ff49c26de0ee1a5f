"""Inside a chunk: how well it answers, and with which lines."""

from itertools import pairwise
from typing import NamedTuple

from hctx_core.digest.terminal import clean
from hctx_core.search.chunks import Chunk, cut_before
from hctx_core.search.outlines import SEPARATOR
from hctx_core.search.query import Query
from hctx_core.search.terms import Terms

PART_BYTES = 240  # a longer line is judged, and shown, in parts

# What a word of the query is worth to a line, by where it stands.
_IN_HEADING, _NEARBY, _IN_CHUNK, _IN_LONGER_WORD = 0.7, 0.65, 0.35, 0.5
_NEARBY_LINES = 2
_IN_ORDER, _VERBATIM, _NAMES_SECTION = 0.3, 0.4, 0.2
# An answer more often follows the matching line than precedes it.
_FADE_AFTER, _FADE_BEFORE = 0.75, 0.5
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
    def __init__(self, chunk: Chunk, query: Query, terms: Terms, *, edges: tuple[bool, bool]) -> None:
        """`edges` says whether the chunk starts, and ends, together with a line."""
        self._parts = _parts(chunk, *edges)
        self._weights = [word.weight for word in query.words]
        self._stands_for: dict[str, list[tuple[int, float]]] = {}
        for at, word in enumerate(query.words):
            for term in word.terms + word.longer:
                self._stands_for.setdefault(term, []).append(
                    (at, 1 if term in word.terms else _IN_LONGER_WORD)
                )

        sequences = [terms.of(part.text).split() for part in self._parts]
        found = [self._words_in(sequence) for sequence in sequences]
        in_heading = self._words_in(terms.of(chunk.heading.encode()).split())
        around = _best_of([(_IN_HEADING, in_heading), *((_IN_CHUNK, words) for words in found)])
        pairs = set(pairwise(query.sequence))
        typed = query.text.lower().encode(errors="replace")

        self._scores = [0.0] * len(found)
        self.score = self._share(around)
        for at, words in enumerate(found):
            if not words:
                continue
            nearby = found[max(at - _NEARBY_LINES, 0) : at + _NEARBY_LINES + 1]
            share = self._share(_best_of([(1, words), (1, around), *((_NEARBY, near) for near in nearby)]))
            bonus = _VERBATIM * (typed in self._parts[at].text.lower())
            if pairs:
                bonus += _IN_ORDER * len(pairs.intersection(pairwise(sequences[at]))) / len(pairs)
            self.score = max(self.score, share + bonus)
            self._scores[at] = (share + bonus) * (self._share(words) + bonus)
        own_name = terms.of(chunk.heading.rpartition(SEPARATOR)[2].encode()).split()
        if own_name:
            named = sum(term in self._stands_for for term in own_name) / len(own_name)
            self.score += _NAMES_SECTION * named * self._share(self._words_in(own_name))

    def _words_in(self, sequence: list[str]) -> dict[int, float]:
        words: dict[int, float] = {}
        for term in self._stands_for.keys() & sequence:
            for at, worth in self._stands_for[term]:
                words[at] = max(worth, words.get(at, 0))
        return words

    def _share(self, words: dict[int, float]) -> float:
        return sum(self._weights[at] * worth for at, worth in words.items()) / sum(self._weights)

    def lines(self, budget: int) -> list[Line]:
        """The best lines and their surroundings, in about `budget` bytes."""
        values = list(self._scores)
        for at in range(1, len(values)):
            values[at] = max(values[at], values[at - 1] * _FADE_AFTER)
        for at in reversed(range(len(values) - 1)):
            values[at] = max(values[at], values[at + 1] * _FADE_BEFORE)
        chosen: list[int] = []
        for at in sorted(range(len(values)), key=lambda at: -values[at]):
            budget -= len(self._parts[at].text) + _LINE_NUMBER_BYTES
            if budget < 0 and chosen:
                break
            chosen.append(at)
        return self._joined(sorted(chosen))

    def _joined(self, chosen: list[int]) -> list[Line]:
        """Puts the parts of each line together again, with an ellipsis for what is left out."""
        texts: dict[int, str] = {}
        for at in chosen:
            number, text, opens_line, closes_line = self._parts[at]
            before = "" if opens_line or number in texts else "…"
            after = "" if closes_line or at + 1 in chosen else "…"
            texts[number] = f"{texts.get(number, '')}{before}{text.decode(errors='replace')}{after}"
        return [Line(number, clean(text).rstrip()) for number, text in texts.items()]


def _best_of(sources: list[tuple[float, dict[int, float]]]) -> dict[int, float]:
    best: dict[int, float] = {}
    for factor, words in sources:
        for at, worth in words.items():
            if factor * worth > best.get(at, 0):
                best[at] = factor * worth
    return best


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
