"""Notes on the files that edits changed: one for each file and turn, with a reference to its history."""

from collections.abc import Callable

from hctx_addons.engine.history.step import Exchange
from hctx_addons.engine.summary.archive import Archive
from hctx_addons.engine.summary.code_lines import (
    bringing_names,
    changed_lines,
    core_of,
    definition_pieces,
    overlaps,
)
from hctx_addons.engine.summary.notes import CALLED, SHOWN, Note, Piece, note, one_line
from hctx_core.calls.edits import Edit
from hctx_core.calls.paths import resolved

CHANGED = 80  # the worth of a file's own line
HISTORY = "history"
_SMALL_FIX = 6  # lines; after a failure, these are what mended it
_FIX_BONUS = 12
_HALF_WORTH_AT = 32  # lines of one note


def changes_by_file(calls: list[Exchange]) -> dict[str, list[tuple[Exchange, Edit]]]:
    """Of calls that are known to have succeeded."""
    by_file: dict[str, list[tuple[Exchange, Edit]]] = {}
    for call in calls:
        for edit in call.edits:
            by_file.setdefault(resolved(edit.path, call.folder), []).append((call, edit))
    return by_file


def change_note(
    path: str,
    edits: list[tuple[Exchange, Edit]],
    ref: str,
    shorten: Callable[[str], str],
    talk: frozenset[str],
    told: set[str],
    is_a_fix: bool,
) -> Note:
    last = edits[-1][0]
    verbs = {change.path: change.verb for change in last.changes}
    verb: str = verbs.get(path, "changed")
    if verb == "changed" and edits[0][1].old is None:
        verb = "wrote"
    moved_to = [each for each in verbs if verb == "moved" and each not in changes_by_file([last])]
    times = f" ×{len(edits)}" if len(edits) > 1 else ""
    head = one_line(shorten(" to ".join([f"{verb} {path}", *moved_to[:1]])), 300) + times
    lines = _lines_of_edits([edit for _, edit in edits], path, talk, told, is_a_fix)
    pieces = [Piece(CALLED, head, CHANGED, -1), Piece(CALLED, f" → {HISTORY} {ref}", CHANGED, -1)]
    pieces += [Piece(SHOWN, line, round(worth, 1), at) for at, (line, worth) in enumerate(lines.items())]
    return note(last.step, "change", pieces, key=path, detail=ref)


def _lines_of_edits(
    edits: list[Edit], path: str, talk: frozenset[str], told: set[str], is_a_fix: bool
) -> dict[str, float]:
    """In order, each with its worth. The core of many edits counts for less; a new name always counts."""
    order: dict[str, None] = {}
    core: dict[str, float] = {}
    naming: dict[str, float] = {}
    for edit in edits:
        gone = changed_lines(edit)[0]  # what a later edit took out again would mislead
        order = {line: None for line in order if edit.old is not None and not _is_among(line, gone)}
        defined = definition_pieces(edit.new, path, talk, written=True) if edit.old is None else []
        its_core = {f"+{piece.text}": piece.worth for piece in defined} or dict(core_of(edit, talk))
        its_naming = bringing_names(edit, path, told)
        core, naming, text = core | its_core, naming | its_naming, " ".join(edit.new.split())
        places = {line: text.find(line[1:100]) if line[0] == "+" else -1 for line in its_core | its_naming}
        order |= dict.fromkeys(sorted(places, key=places.__getitem__))
    ranked = sorted((line for line in order if line in core), key=lambda line: -core[line])
    bonus = _FIX_BONUS if is_a_fix and len(ranked) <= _SMALL_FIX else 0
    core = {line: (core[line] + bonus) / (1 + rank / _HALF_WORTH_AT) for rank, line in enumerate(ranked)}
    return {line: max(core.get(line, 0), naming.get(line, 0)) for line in order}


def _is_among(line: str, removed: list[str]) -> bool:
    return line[0] == "+" and any(overlaps(line, each) for each in removed)


def file_histories(calls: list[Exchange], earlier: dict[str, str], archive: Archive) -> dict[str, str]:
    """A reference for each file, which opens these edits and leads on to the earlier ones."""
    return {
        path: archive.file_history(path, [(call.step, edit) for call, edit in edits], earlier.get(path))
        for path, edits in changes_by_file(calls).items()
    }
