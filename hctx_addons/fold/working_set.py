"""The working set: folded file text that an edit is likely to quote soon.

Some is carried across the fold. More is added after a tool result when that step's words point at it.
The weights are a rounded fit to which lines the edits of recorded sessions went on to quote.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from hctx_addons.fold.files import TELLING, KnownFile, Piece
from hctx_addons.fold.paths import shortened
from hctx_addons.fold.schedule import Terms
from hctx_addons.fold.shelf import CUE_STEPS, LOOK_BACK, Shelf
from hctx_addons.fold.state import Fold
from hctx_addons.fold.words import one_line
from hctx_core.digest.excerpt import fence

_MARK = "|"

# The least chance at which text is carried or added, for each unit of what keeping a token costs.
_CARRY, _ADD = 0.28, 0.33
_CARRIED_MOST, _ADDED_MOST, _ALL_MOST = 20_000, 12_000, 30_000  # characters
_ADDED_LEAST = 400
_USUAL_REACH, _USUAL_FOR = 0.05, 20  # the share of far edits that we assume, and for how many steps it counts
_AS_LAST_SHOWN = "as last shown here, with your edits applied; the disk may differ"


class Candidate(NamedTuple):
    path: str
    excerpt: int
    piece: Piece
    chance: float  # of being quoted within a few steps, for each byte, on no particular scale


def carried(shelf: Shelf, cut: int, length: int, terms: Terms, root: str) -> str:
    likely = _candidates(shelf, cut, length, _CARRY * _dearness(terms), cued_only=False)
    text = _quoted(_best(likely, min(_CARRIED_MOST, terms.room // 10), frozenset()), root)
    where = f" under {one_line(root, 200)}" if root else ""
    return text and f"Parts of files{where} {_AS_LAST_SHOWN}:\n{text}"


def added(shelf: Shelf, fold: Fold, length: int, terms: Terms) -> str:
    """What to show after the newest step's last result, if anything."""
    budget = min(_ADDED_MOST, min(_ALL_MOST, terms.room // 8) - len(fold.working_set) - fold.added_size)
    if budget < _ADDED_LEAST:
        return ""
    likely = _candidates(shelf, fold.cut, length, _ADD * _dearness(terms), cued_only=True)
    text = _quoted(_best(likely, budget, fold.file_lines), "")
    heading = f"[Not part of this result. HyperContext adds folded parts of files {_AS_LAST_SHOWN}]"
    return f"{heading}\n{text}" if len(text) >= _ADDED_LEAST else ""


def _dearness(terms: Terms) -> float:
    """What a token costs from now until the next fold, about."""
    return (terms.write + 15 * terms.read) * terms.thrift


def _candidates(shelf: Shelf, cut: int, length: int, least: float, cued_only: bool) -> Iterator[Candidate]:
    """The folded pieces whose chance is at least `least`."""
    reach = (len(shelf.far_edits) + _USUAL_REACH * _USUAL_FOR) / (min(length, LOOK_BACK) + _USUAL_FOR)
    base = 600 * reach**0.8 / max(1, len(shelf.files)) ** 0.5
    words = "\n".join(cue.words for cue in shelf.cues)
    named, changed, printed = (frozenset().union(*(cue[kind] for cue in shelf.cues)) for kind in (1, 2, 3))
    cued, companions = named | changed | printed, _companions(shelf, length)
    hits = {path: file.names & cued for path, file in shelf.files.items()}
    spread = Counter(
        name
        for path in hits
        if hits[path]
        for piece in _pieces(shelf.files[path])
        for name in cued.intersection(piece.names)
    )

    def pull(piece: Piece, names: frozenset[str], strength: float) -> float:
        return float(
            (1 + 3 * sum(spread[name] ** -0.5 for name in names.intersection(piece.names))) ** strength
        )

    for path, file in shelf.files.items():
        in_play = path.rpartition("/")[2] in words
        if cued_only and not (in_play or hits[path] or path in companions):
            continue
        weight = (
            base * (2.7 if in_play else 1) * (1.7 if path in companions else 1) / (file.size + 1000) ** 0.39
        )
        for number, excerpt in enumerate(file.excerpts):
            for piece in excerpt.pieces:
                if piece.origin.step >= cut:
                    continue
                chance = weight * _staying_power(piece, file, length - piece.origin.step)
                if not cued.isdisjoint(piece.names):
                    chance *= (
                        pull(piece, named, 0.67) * pull(piece, changed, 0.4) * pull(piece, printed, 0.25)
                    )
                if chance >= least:
                    yield Candidate(path, number, piece, chance)


def _pieces(file: KnownFile) -> Iterator[Piece]:
    return (piece for excerpt in file.excerpts for piece in excerpt.pieces)


def _staying_power(piece: Piece, file: KnownFile, age: int) -> float:
    """What the model wrote is edited again for long. What it only read is edited soon, or never."""
    kind = 4.7 if piece.origin.written else 1.5 if piece.near_edit else 1.0
    return float((kind if file.edited else min(6.0, 6.4 * (age / 20) ** -1.3)) * age**-0.4)


def _companions(shelf: Shelf, length: int) -> set[str]:
    """Files that were edited along with those being edited now."""
    now = {path for step, path in shelf.edits if step >= length - CUE_STEPS}
    then = {
        step + near
        for step, path in shelf.edits
        if path in now and step < length - CUE_STEPS
        for near in range(-3, 6)
    }
    return {path for step, path in shelf.edits if step in then} - now


def _best(found: Iterator[Candidate], budget: int, in_view: frozenset[str]) -> list[Candidate]:
    chosen = []
    for candidate in sorted(found, key=lambda each: -each.chance):
        lines = candidate.piece.lines
        size = sum(map(len, lines)) + 2 * len(lines)
        telling = [_MARK + line for line in lines if len(line.strip()) >= TELLING] or [
            _MARK + line for line in lines
        ]
        if size <= budget and not in_view.issuperset(telling):
            budget -= size
            chosen.append(candidate)
    return sorted(chosen, key=lambda each: (each.path, each.excerpt, each.piece.start))


def _quoted(chosen: list[Candidate], root: str) -> str:
    """Each file's pieces in order, with a mark wherever lines may be missing."""
    lines, root = [], root.replace("\\", "/")
    for path, group in groupby(chosen, lambda each: each.path):
        lines.append(f"- {one_line(shortened(path, root), 300)}")
        previous = None
        for _, excerpt, piece, _ in group:
            if previous and previous != (excerpt, piece.start):
                lines.append("[…]")
            lines.append(fence("\n".join(piece.lines), _MARK))
            previous = excerpt, piece.start + len(piece.lines)
    return "\n".join(lines)
