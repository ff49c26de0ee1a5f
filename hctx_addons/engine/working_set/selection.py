"""The working set: folded file text that an edit is likely to quote soon.

Some is carried across the fold. More is added after a tool result when that step's words point at it.
"""

from itertools import groupby

from hctx_addons.engine.fold import Fold
from hctx_addons.engine.schedule import Terms
from hctx_addons.engine.summary.notes import one_line
from hctx_addons.engine.working_set.file_text import TELLING, Piece
from hctx_addons.engine.working_set.known_files import KnownFiles
from hctx_addons.engine.working_set.likelihood import LATER, SOON, chance
from hctx_addons.engine.working_set.signs import Place, signs_of
from hctx_core.digest.excerpt import fence

_MARK = "|"

# Text is carried or added if its chance is at least this many times `_dearness`, the price of keeping it.
# By the bill alone these would be higher, but a look-up also makes the user wait and distracts the model.
_CARRY, _ADD = 1.31, 1.87
_CARRIED_MOST, _ADDED_MOST, _ALL_MOST = 40_000, 20_000, 60_000  # characters
_ADDED_LEAST = 400
_TIGHT = 160_000  # bytes of room at which text is twice as dear as in an endless window
_READS_OF_A_WRITE = 22  # requests between two folds, roughly
_SOURCE = "from your reads and edits"


def carried(known: KnownFiles, cut: int, length: int, terms: Terms) -> str:
    least = _dearness(terms)
    likely = [
        (chance(signs, LATER), place)
        for place, signs in signs_of(known, cut, length)
        if chance(signs, LATER) >= _CARRY * least or chance(signs, SOON) >= _ADD * least
    ]
    text = _quoted(_best(likely, min(_CARRIED_MOST, terms.room // 12)))
    return text and f"Parts of files as they stood after step {length}, {_SOURCE}:\n{text}"


def added(known: KnownFiles, fold: Fold, length: int, terms: Terms) -> str:
    """What to show after the newest step's last result, if anything."""
    budget = min(_ADDED_MOST, min(_ALL_MOST, terms.room // 8) - len(fold.working_set) - fold.added_size)
    if budget < _ADDED_LEAST:
        return ""
    shown, likely = known.in_view.found_in(fold.file_lines), []
    for place, signs in signs_of(known, fold.cut, length, SOON, _ADD * _dearness(terms), without=shown):
        if place.piece.size > budget:
            continue
        if _is_among(place.piece, fold.file_lines):
            shown.add(place.piece)
        else:
            likely.append((chance(signs, SOON), place))
    text = _quoted(_best(likely, budget))
    heading = f"[Not part of this result. HyperContext adds folded parts of files, {_SOURCE}]"
    return f"{heading}\n{text}" if len(text) >= _ADDED_LEAST else ""


def _dearness(terms: Terms) -> float:
    """Each fold writes the text anew, and each request until the next fold reads it."""
    room = max(1, min(terms.room, terms.cheap_room))
    price = terms.write + _READS_OF_A_WRITE * terms.read
    return price * (1 + _TIGHT / room) * terms.thrift


def _is_among(piece: Piece, in_view: frozenset[str]) -> bool:
    lines = piece.lines
    telling = [line for line in lines if len(line.strip()) >= TELLING] or lines
    return in_view.issuperset(_MARK + line for line in telling)


def _best(rated: list[tuple[float, Place]], budget: int) -> list[Place]:
    chosen = []
    for _, place in sorted(rated, key=lambda each: -each[0]):
        if place.piece.size <= budget:
            budget -= place.piece.size
            chosen.append(place)
    # A bracket or an empty line tells nothing alone, but closes the gap between two pieces that do.
    ends = {(each.path, each.excerpt, each.piece.start + len(each.piece.lines)) for each in chosen}
    chosen = [
        each for each in chosen if each.piece.words or (each.path, each.excerpt, each.piece.start) in ends
    ]
    return sorted(chosen, key=lambda each: (each.path, each.excerpt, each.piece.start))


def _quoted(chosen: list[Place]) -> str:
    """Each file's pieces in order, with a mark wherever lines may be missing."""
    lines = []
    for path, group in groupby(chosen, lambda each: each.path):
        lines.append(f"- {one_line(path, 300)}")
        previous = None
        for _, excerpt, piece in group:
            if previous and previous != (excerpt, piece.start):
                lines.append("[…]")
            lines.append(fence("\n".join(piece.lines), _MARK))
            previous = excerpt, piece.start + len(piece.lines)
    return "\n".join(lines)
