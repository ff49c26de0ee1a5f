"""A chunk's lines, as they are judged and shown: without the blank ones, and with the long ones cut up."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

from hctx_core.digest.terminal import clean
from hctx_core.search.chunks import Chunk, cut_before, leads_on

_PART_BYTES = 240  # a longer line is judged in parts
_WHOLE_LINE_PARTS = 4  # and one with more than these is shown in parts too

type Edges = tuple[bool, bool]  # whether a chunk starts, and ends, together with a line


class Line(NamedTuple):
    number: int
    text: str


class Parts:
    """A part is named by its position in `texts`."""

    def __init__(self, chunk: Chunk, edges: Edges) -> None:
        self.texts, self._numbers = _texts_and_numbers(chunk)
        self._first_number, self._edges = chunk.line, edges

    def line(self, at: int) -> Line:
        return Line(self._numbers[at], self.texts[at].decode(errors="replace"))

    def shown_with(self, at: int) -> range:
        """The parts that are shown with this one: its line, and what a heading or a colon leads to."""
        first, end = self._bounds_of_line(at)
        while end < len(self.texts) and end - first < _WHOLE_LINE_PARTS and leads_on(self.texts[end - 1]):
            _, end = self._bounds_of_line(end)
        return range(first, end)

    def joined(self, chosen: Collection[int]) -> list[Line]:
        """Puts the parts of each line together again, with an ellipsis for what is left out."""
        texts: dict[int, str] = {}
        for at in sorted(chosen):
            number, text = self.line(at)
            before = "" if number in texts or self._opens_line(at) else "…"
            after = "" if at + 1 in chosen or self._closes_line(at) else "…"
            texts[number] = f"{texts.get(number, '')}{before}{text}{after}"
        return [Line(number, clean(text).rstrip()) for number, text in texts.items()]

    def _opens_line(self, at: int) -> bool:
        if at:
            return self._numbers[at - 1] != self._numbers[at]
        return self._edges[0] or self._numbers[at] > self._first_number

    def _closes_line(self, at: int) -> bool:
        return self._numbers[at + 1] != self._numbers[at] if at + 1 < len(self.texts) else self._edges[1]

    def _bounds_of_line(self, at: int) -> tuple[int, int]:
        """Of the part alone, if its line is too long to show."""
        numbers = self._numbers
        first, end = bisect_left(numbers, numbers[at]), bisect_right(numbers, numbers[at])
        return (first, end) if end - first <= _WHOLE_LINE_PARTS else (at, at + 1)


@lru_cache(maxsize=128)
def _texts_and_numbers(chunk: Chunk) -> tuple[list[bytes], list[int]]:
    """Each part, and the number of its line."""
    texts: list[bytes] = []
    numbers: list[int] = []
    for number, line in enumerate(chunk.text.split(b"\n"), chunk.line):
        if len(line) > _PART_BYTES:
            texts += _cut_up(line)
            numbers += [number] * (len(texts) - len(numbers))
        elif line.strip():
            texts.append(line)
            numbers.append(number)
    return texts, numbers


def _cut_up(line: bytes) -> Iterator[bytes]:
    start = 0
    while len(line) - start > _PART_BYTES:
        cut = cut_before(line, start, start + _PART_BYTES)
        yield line[start:cut]
        start = cut
    yield line[start:]
