"""Choosing the pieces that a summary has room for. Detail fades with age, and the less important first."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from hctx_addons.engine.summary.notes import ALWAYS, CALLED, SAID, Note, Piece, note, size_of
from hctx_addons.engine.summary.novelty import Novelty

LEAST_WORTH = 38  # of what a summary shows
_HALF_WORTH_AT = 2000  # steps of age
# Details of the last `_RECENT` steps or so gain up to `_RECENT_GAIN` of their worth. That lifts none above
# `_MOST_LIFTED`, which is less than a failure is worth.
_RECENT, _RECENT_GAIN, _MOST_LIFTED = 80, 0.4, 64
_ESSENTIAL = 80  # from this worth a piece counts for what it is, however plain its words


class _Unit(NamedTuple):
    """Pieces that stand and fall together."""

    note: int
    pieces: list[Piece]
    worth: float


def fading_size(notes: list[Note]) -> int:
    return sum(size_of(piece) for each in notes for piece in each.pieces if piece.worth < ALWAYS)


def lasting_size(notes: list[Note], kind: str) -> int:
    return sum(each.size for each in notes if _is_lasting(each, kind))


def _is_lasting(each: Note, kind: str) -> bool:
    return each.kind == kind and each.pieces[0].worth == ALWAYS


def faded(notes: list[Note], budget: int, now: int, earlier: list[Note]) -> list[Note]:
    """What adds most to the rest and to the `earlier` notes, as far as `budget` bytes go."""
    ranked = [
        (_at_age(worth, now - notes[unit.note].step), unit)
        for worth, unit in _rated(notes, earlier)
        if worth >= LEAST_WORTH
    ]
    chosen: dict[int, set[Piece]] = {}
    for _, unit in sorted(ranked, key=lambda entry: -entry[0]):
        pieces = _with_what_it_needs(unit, notes[unit.note])
        if (budget := budget - sum(map(size_of, pieces - chosen.get(unit.note, set())))) < 0:
            break
        chosen.setdefault(unit.note, set()).update(pieces)
    kept = (_with(each, chosen.get(number, set())) for number, each in enumerate(notes))
    return [each for each in kept if each.pieces]


def _at_age(worth: float, steps: int) -> float:
    lifted = worth * (1 + _RECENT_GAIN / (1 + (steps / _RECENT) ** 2))
    return max(worth, min(lifted, _MOST_LIFTED)) / (1 + steps / _HALF_WORTH_AT)


def _rated(notes: list[Note], earlier: list[Note]) -> Iterator[tuple[float, _Unit]]:
    """Each unit's worth, given what the better ones say. Of two alike, the later one stays."""
    units = [unit for number, each in enumerate(notes) for unit in _units(number, each) if unit.worth]
    units.sort(key=lambda unit: (-unit.worth, -unit.note))
    # A failure that nothing has mended must not give way to an earlier pass of the same program.
    last_runs = {each.detail: number for number, each in enumerate(notes) if each.kind in ("call", "failure")}
    unmended = {
        number for program, number in last_runs.items() if program and notes[number].kind == "failure"
    }
    novelty = Novelty()

    def rate(unit: _Unit) -> tuple[float, _Unit]:
        factor = novelty.of(" ".join(piece.text for piece in unit.pieces if "ctx://" not in piece.text))
        mark, kind, is_essential = unit.pieces[0].mark, notes[unit.note].kind, unit.worth >= _ESSENTIAL
        # Alike paths are still different files, and a program's last run says how things stand.
        stands_alone = mark == CALLED and (kind == "read" or unit.note in last_runs.values())
        may_be_answered = mark == SAID and kind == "words" and is_essential  # "Shall I commit?", once again
        if mark == CALLED and unit.note in unmended:
            factor = max(factor, 1.5)
        elif may_be_answered or (factor and (is_essential or stands_alone)):
            factor = max(factor, 1)
        return unit.worth * factor, unit

    yield from (rate(unit) for unit in units if unit.worth >= _ESSENTIAL)
    # A run is news even if an earlier one ended alike, so only words and code count as said.
    for each in earlier:
        for piece in each.pieces if each.kind in ("user", "words", "change", "read") else ():
            novelty.add(piece.text)
    yield from (rate(unit) for unit in units if unit.worth < _ESSENTIAL)


def _with_what_it_needs(unit: _Unit, each: Note) -> set[Piece]:
    pieces, needs = set(unit.pieces), unit.pieces[0].needs
    for piece in reversed(each.pieces) if needs is not None else ():
        if piece.position == needs:
            pieces.add(piece)
            needs = piece.needs
    return pieces | {each.pieces[0]} if each.pieces[0].mark == CALLED else pieces


def _with(each: Note, chosen: set[Piece]) -> Note:
    return only(each, lambda piece: piece.worth == ALWAYS or piece in chosen)


def _units(number: int, each: Note) -> Iterator[_Unit]:
    """A call's line goes with the lines that are worth the same, and a lead-in with its point."""
    pieces, head = [piece for piece in each.pieces if piece.worth < ALWAYS], each.pieces[0]
    if head.mark == CALLED and pieces:
        yield _Unit(number, [piece for piece in pieces if piece.worth == head.worth], head.worth)
        pieces = [piece for piece in pieces if piece.worth != head.worth]
    waiting: list[Piece] = []
    for piece in pieces:
        if waiting and piece.position > waiting[-1].position + 1:  # its point has faded
            waiting = []
        waiting.append(piece)
        if not (piece.leads_in and piece.position < each.length - 1):
            yield _Unit(number, waiting, piece.worth)
            waiting = []


def only(each: Note, wanted: Callable[[Piece], bool]) -> Note:
    pieces = tuple(filter(wanted, each.pieces))
    if pieces and (head := each.pieces[0]).mark == CALLED and pieces[0] is not head:
        pieces = (head, *pieces)
    return each._replace(pieces=pieces)


def newest_within(notes: list[Note], kind: str, budget: int) -> tuple[list[Note], int]:
    """What never fades has a limit too. Returns the notes, and how many of that kind were left out."""
    kept, left_out = [], 0
    for each in reversed(notes):
        if _is_lasting(each, kind) and (budget := budget - each.size) < 0:
            left_out += 1
        else:
            kept.append(each)
    return kept[::-1], left_out


def words_within(notes: list[Note], budget: int, ref: str) -> list[Note]:
    """Past the budget, the user's oldest words stay behind the chapter's reference."""
    earlier = sum(int(each.detail) for each in notes if each.key == "left out")
    notes, left_out = newest_within([each for each in notes if each.key != "left out"], "user", budget)
    if not (count := earlier + left_out):
        return notes
    text = f"[The user's first {count} messages here are left out for room; {ref} has them.]"
    return [note(0, "words", [Piece("", text, ALWAYS, 0)], "left out", str(count)), *notes]
