"""Taking out of the notes what later events have made old, or what they would say twice."""

from hctx_addons.engine.history.step import Step
from hctx_addons.engine.summary.change_notes import HISTORY
from hctx_addons.engine.summary.code_lines import changed_lines, overlaps
from hctx_addons.engine.summary.fading import only
from hctx_addons.engine.summary.notes import SHOWN, Note, Piece, note, one_line
from hctx_core.calls.outcome import Outcome
from hctx_core.calls.paths import may_be_same, may_cover


def without_old_code(notes: list[Note], steps: list[Step]) -> list[Note]:
    """A quoted value must not outlast the edit that changed it, whose own note may fade first."""
    notes = list(notes)
    places: dict[str, list[int]] = {}
    for at, each in enumerate(notes):
        if each.kind in ("read", "change"):
            places.setdefault(each.key, []).append(at)

    def drop(path: str, before: int, gone: list[str] | None) -> None:
        def is_current(piece: Piece) -> bool:
            return piece.mark != SHOWN or (
                gone is not None and not any(overlaps(piece.text, line) for line in gone)
            )

        for at in places[path]:
            if notes[at].step < before:
                notes[at] = only(notes[at], is_current)

    for call in (call for step in steps for call in step.exchanges):
        for edit in call.edits if call.outcome_of_edits in (Outcome.SUCCEEDED, Outcome.UNKNOWN) else ():
            is_placed = edit.old is not None and call.outcome_of_edits is Outcome.SUCCEEDED
            gone = changed_lines(edit)[0] if is_placed else None
            name = edit.path.replace("\\", "/").rpartition("/")[2].lower()
            for path in places:
                if path.lower().endswith(name) and may_be_same(path, edit.path):
                    drop(path, call.step, gone)
        for change in call.shell_effects.changes if call.outcome is not Outcome.REFUSED else ():
            if not call.shell_effects.only_formats:
                for path in [path for path in places if may_cover(change.path, path)]:
                    drop(path, call.step, None)
    return notes


def without_repeats(notes: list[Note], earlier: list[Note]) -> list[Note]:
    """A line of a file is quoted once, and of like runs of a command only the last."""
    seen: dict[str, set[str]] = {}
    for each in earlier:
        if each.kind == "read":
            seen.setdefault(each.key, set()).update(piece.text for piece in each.pieces)
    last_runs = {_result_of(each): each for each in notes if each.kind in ("call", "failure", "notice")}
    last_histories = {each.key: each for each in notes if each.kind == "change"}
    kept = []
    for each in notes:
        if each.kind == "read":
            each = _only_new_lines(each, seen)
        elif each.kind == "change" and last_histories[each.key] is not each:
            each = only(each, lambda piece: not piece.text.startswith(f" → {HISTORY} "))
        elif each.kind in ("call", "failure", "notice") and last_runs[_result_of(each)] is not each:
            continue
        kept.append(each)
    return [each for each in kept if each.pieces]


def _only_new_lines(read: Note, seen: dict[str, set[str]]) -> Note:
    known = seen.get(read.key)
    if known is not None:
        read = only(read, lambda piece: piece.mark == SHOWN and piece.text not in known)
        read = read._replace(pieces=tuple(p._replace(worth=0) if p.mark != SHOWN else p for p in read.pieces))
    seen.setdefault(read.key, set()).update(piece.text for piece in read.pieces)
    return read


def _result_of(each: Note) -> tuple[str, ...]:
    """Two runs of a command are alike if both passed, or both failed with the same lines."""
    if each.kind == "call" and each.key:
        return (each.key,)
    return (each.key, *(piece.text for piece in each.pieces if not piece.text.startswith(" ctx://")))


def without_known_rules(notes: list[Note], earlier: list[Note]) -> list[Note]:
    """A skill or a rule file that stands above in just this form is only named."""
    current = {each.key: each.pieces[-1].text for each in earlier if each.kind == "rules"}
    kept = []
    for each in notes:
        if each.kind == "rules" and current.get(each.key) == each.pieces[-1].text:
            line = f"[loaded again, as above: {one_line(each.key, 90)}]"
            each = note(each.step, "notice", [Piece("", line, 35, 0)])
        elif each.kind == "rules":
            current[each.key] = each.pieces[-1].text
        kept.append(each)
    return kept


def newest_rules(notes: list[Note]) -> dict[str, tuple[int, str]]:
    return {each.key: (each.step, each.pieces[-1].text) for each in notes if each.kind == "rules"}


def without_old_rules(notes: list[Note], newest: dict[str, tuple[int, str]]) -> list[Note]:
    return [
        each
        for each in notes
        if each.kind != "rules" or newest[each.key] == (each.step, each.pieces[-1].text)
    ]
