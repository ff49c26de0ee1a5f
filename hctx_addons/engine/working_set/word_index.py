"""Finds the pieces of file text that have a word, without reading them all for every request."""

from array import array
from bisect import bisect_left
from itertools import islice
from typing import NamedTuple

from hctx_addons.engine.working_set.file_text import Piece

_PLACES = 1 << 16  # an entry is a word's hash with its lowest bits replaced by its piece's place in the list
_MOST_READ = 2000  # words of pieces that the index lacks; with more, it is built anew


class _Built(NamedTuple):
    pieces: dict[int, Piece]  # by their `id`, which no other object gets while they are held here
    ids: list[int]  # by their place
    entries: "array[int]"  # sorted


class WordIndex:
    """Between two folds the folded pieces hardly change, so one index serves many steps."""

    def __init__(self) -> None:
        self._built = _build({})

    def holders(self, words: frozenset[int], pieces: list[Piece]) -> dict[int, list[int]]:
        """For each of the words, the `id` of each of these pieces that has it."""
        if not words:
            return {}
        built, wanted = self._built, dict(zip(map(id, pieces), pieces, strict=True))
        if sum(len(wanted[key].words) for key in wanted.keys() - built.pieces.keys()) > _MOST_READ:
            built = self._built = _build(dict(islice(wanted.items(), _PLACES)))
        holders = {}
        for word in words:
            lowest = word & -_PLACES
            first, end = bisect_left(built.entries, lowest), bisect_left(built.entries, lowest + _PLACES)
            found = [built.ids[entry - lowest] for entry in built.entries[first:end]]
            holders[word] = list(filter(wanted.__contains__, found))
        for key in wanted.keys() - built.pieces.keys():
            for word in words.intersection(wanted[key].words):
                holders[word].append(key)
        return holders


def _build(pieces: dict[int, Piece]) -> _Built:
    entries = [word & -_PLACES | place for place, piece in enumerate(pieces.values()) for word in piece.words]
    return _Built(pieces, list(pieces), array("q", sorted(entries)))
