"""What speaks for or against the model needing a piece of folded file text soon, as numbers.

`likelihood.py` weighs them. Most are logarithms, so that a weight of -0.5 reads: half as likely at four times
the size.
"""

from collections.abc import Container, Iterator
from math import exp, inf, log, sumprod
from typing import NamedTuple

from hctx_addons.engine.working_set.file_text import Excerpt, Piece
from hctx_addons.engine.working_set.known_files import KnownFiles

_LATELY, _BURST = 4, 5  # steps
_USUAL_SIZE = 1000  # characters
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
    known: KnownFiles,
    cut: int,
    length: int,
    weights: Signs = _NO_WEIGHTS,
    least: float = 0,
    without: Container[Piece] = (),
) -> Iterator[tuple[Place, Signs]]:
    """For each piece that was last shown before step `cut`, in a history of `length` steps.

    It is much quicker if it may leave out those whose `chance` under `weights` is less than `least`.
    """
    folded = [
        (path, length - file.touched, number, excerpt)
        for path, file in known.files.items()
        for number, excerpt in enumerate(file.excerpts)
        if excerpt.oldest_step < cut
    ]
    shared = _shared_words(known, {each[-1] for each in folded}, cut)
    burst = log(0.2 + sum(exp((step - length) / _BURST) for step in known.far_edits))
    largest = _largest_by_itself(Signs(1.0, burst, read_age=min(0, _age(cut - 1, length))), weights, least)
    for path, idle, number, excerpt in folded:
        is_recent = idle <= _LATELY
        edited = _edited_lately(excerpt, length) if is_recent else ()
        for piece in excerpt.pieces:
            if not (is_recent or piece.size <= largest or piece in shared) or piece in without:
                continue
            step, written = piece.origin
            if step >= cut:
                continue
            size, age = log(piece.size / _USUAL_SIZE), 0 if written else _age(step, length)
            below, above = (piece.start > edited[0], piece.start < edited[-1]) if edited else (0, 0)
            signs = (1.0, burst, idle == 1, size, age, below, above, *shared.get(piece, (0, 0, 0)))
            if exp(sumprod(signs, weights)) >= least:
                yield Place(path, number, piece), Signs(*signs)


def _age(step: int, length: int) -> float:
    return log((length - step) / 20)


def _largest_by_itself(best: Signs, weights: Signs, least: float) -> float:
    """The size above which a piece falls short of `least`, unless a recent step or a word points at it."""
    if not (least and weights.length < 0 and weights.read_age <= 0):
        return inf
    return _USUAL_SIZE * exp((log(least) - sumprod(best, weights)) / weights.length) + 1  # 1 for rounding


def _edited_lately(excerpt: Excerpt, length: int) -> list[int]:
    return [
        each.start for each in excerpt.pieces if each.origin.written and each.origin.step > length - _LATELY
    ]


def _shared_words(known: KnownFiles, excerpts: set[Excerpt], cut: int) -> dict[Piece, list[float]]:
    """The last three signs. Each word is shared out among the folded pieces that have it."""
    quoted = [cue.quoted for cue in known.cues if cue.quoted]
    cues = (
        known.request.union(*(cue.named for cue in known.cues[-_LATELY:])),
        frozenset().union(*quoted),
        frozenset().union(*quoted[-1:]),
    )
    holders = {}
    for word, found in known.word_index.holders(frozenset().union(*cues), excerpts).items():
        if 0 < len(folded := [piece for piece in found if piece.origin.step < cut]) <= _COMMON:
            holders[word] = folded
    signs: dict[Piece, list[float]] = {}
    for at, words in enumerate(cues):
        shares: dict[Piece, float] = {}
        for pieces in filter(None, map(holders.get, words)):
            for piece in pieces:
                shares[piece] = shares.get(piece, 0.0) + 1 / len(pieces)
        for piece, share in shares.items():
            signs.setdefault(piece, [0.0, 0.0, 0.0])[at] = log(1 + 5 * share)
    return signs
