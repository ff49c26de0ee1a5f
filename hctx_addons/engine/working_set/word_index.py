"""Finds the pieces of file text that have a word, without reading them all for every request."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

from hctx_addons.engine.working_set.file_text import Excerpt, Piece

_PLACES = 1 << 16  # an entry is a word's hash with its lowest bits replaced by its piece's place in the list
_MOST_READ = 2000  # words of pieces that the index lacks; with more, it is built anew


class _Built(NamedTuple):
    excerpts: set[Excerpt]
    pieces: list[Piece]  # by their place
    owners: list[Excerpt]  # of each piece
    entries: "array[int]"  # sorted


class WordIndex:
    """Between two folds the folded pieces hardly change, so one index serves many steps."""

    def __init__(self) -> None:
        self._built = _build(())

    def holders(self, words: frozenset[int], excerpts: set[Excerpt]) -> dict[int, list[Piece]]:
        """For each of the words that these excerpts have, the pieces that have it."""
        if not words:
            return {}
        built = self._built
        if sum(len(piece.words) for each in excerpts - built.excerpts for piece in each.pieces) > _MOST_READ:
            built = self._built = _build(excerpts)
        indexed, pieces, owners, entries = built
        holders: dict[int, list[Piece]] = {}
        for word in words:
            lowest = word & -_PLACES
            at = bisect_left(entries, lowest)
            while at < len(entries) and (place := entries[at] - lowest) < _PLACES:
                if owners[place] in excerpts:
                    holders.setdefault(word, []).append(pieces[place])
                at += 1
        for excerpt in excerpts - indexed:
            for piece in excerpt.pieces:
                for word in words.intersection(piece.words):
                    holders.setdefault(word, []).append(piece)
        return holders


def _build(excerpts: Iterable[Excerpt]) -> _Built:
    pieces: list[Piece] = []
    owners: list[Excerpt] = []
    for excerpt in excerpts:
        if len(pieces) + len(excerpt.pieces) <= _PLACES:
            pieces += excerpt.pieces
            owners += [excerpt] * len(excerpt.pieces)
    entries = [word & -_PLACES | place for place, piece in enumerate(pieces) for word in piece.words]
    return _Built(set(owners), pieces, owners, array("q", sorted(entries)))
