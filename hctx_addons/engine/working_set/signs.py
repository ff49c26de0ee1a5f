"""What speaks for or against the model needing a piece of folded file text soon, as numbers.

`likelihood.py` weighs them. Most are logarithms, so that a weight of -0.5 reads: half as likely at four times
the size.
"""

from collections import defaultdict
from collections.abc import Iterator
from math import exp, log, sumprod
from typing import NamedTuple

from hctx_addons.engine.working_set.file_text import Excerpt, Piece
from hctx_addons.engine.working_set.known_files import KnownFiles

_LATELY, _BURST = 4, 5  # steps
_COMMON = 24  # pieces; a word in more of them points at none


class Signs(NamedTuple):
    """Also the type of the weights, one for each sign."""

    base: float = 0
    burst: float = 0  # edits that reached far back just now, since those follow one another
    in_hand: float = 0  # the newest step read or changed its file
    length: float = 0
    read_age: float = 0  # steps since it was read; what the model wrote does not age
    below_edit: float = 0  # of a recent edit: a file is edited from the top down
    above_edit: float = 0
    # Its words in common with…
    named: float = 0  # the rare names in the user's request and the latest steps
    quoted: float = 0  # what the latest edits quoted: one change is often made in many like places
    last_quoted: float = 0


_NO_WEIGHTS = Signs()


class Place(NamedTuple):
    path: str
    excerpt: int
    piece: Piece


def signs_of(
    known: KnownFiles, cut: int, length: int, weights: Signs = _NO_WEIGHTS, least: float = 0
) -> Iterator[tuple[Place, Signs]]:
    """For each piece that was last shown before step `cut`, in a history of `length` steps.

    It is much quicker if it may leave out those whose `chance` under `weights` is less than `least`.
    """
    shared = _shared_words(known, cut)
    burst = log(0.2 + sum(exp((step - length) / _BURST) for step in known.far_edits))
    for path, file in known.files.items():
        in_hand = file.touched == length - 1
        for number, excerpt in enumerate(file.excerpts):
            if excerpt.oldest_step >= cut:
                continue
            edited = _edited_lately(excerpt, length) if length - file.touched <= _LATELY else []
            for piece in excerpt.pieces:
                step, written = piece.origin
                if step >= cut:
                    continue
                size, age = log(piece.size / 1000), 0 if written else log((length - step) / 20)
                below, above = (piece.start > edited[0], piece.start < edited[-1]) if edited else (0, 0)
                words = shared.get(id(piece), (0, 0, 0))
                signs = (1.0, burst, in_hand, size, age, below, above, *words)
                if exp(sumprod(signs, weights)) >= least:
                    yield Place(path, number, piece), Signs(*signs)


def _edited_lately(excerpt: Excerpt, length: int) -> list[int]:
    return [
        each.start for each in excerpt.pieces if each.origin.written and each.origin.step > length - _LATELY
    ]


def _shared_words(known: KnownFiles, cut: int) -> dict[int, list[float]]:
    """The last three signs, by the `id` of a piece. Each word is shared out among the pieces that have it."""
    quoted = [cue.quoted for cue in known.cues if cue.quoted]
    cues = (
        known.request.union(*(cue.named for cue in known.cues[-_LATELY:])),
        frozenset().union(*quoted),
        frozenset().union(*quoted[-1:]),
    )
    excerpts = [each for file in known.files.values() for each in file.excerpts if each.oldest_step < cut]
    folded = [piece for excerpt in excerpts for piece in excerpt.pieces if piece.origin.step < cut]
    holders = known.word_index.holders(frozenset().union(*cues), folded)
    signs: dict[int, list[float]] = {}
    for at, words in enumerate(cues):
        shares: defaultdict[int, float] = defaultdict(float)
        for pieces in filter(None, map(holders.get, words)):
            for key in pieces if len(pieces) <= _COMMON else ():
                shares[key] += 1 / len(pieces)
        for key, share in shares.items():
            signs.setdefault(key, [0.0] * len(cues))[at] = log(1 + 5 * share)
    return signs
