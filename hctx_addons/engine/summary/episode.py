"""The notes on a run of steps, in the order of events."""

from collections.abc import Callable, Iterator

from hctx_addons.engine.history.step import Exchange, Step
from hctx_addons.engine.history.verbatim import speeches_in
from hctx_addons.engine.summary import prose
from hctx_addons.engine.summary.archive import Archive
from hctx_addons.engine.summary.call_notes import CallWriter
from hctx_addons.engine.summary.change_notes import change_note, changes_by_file
from hctx_addons.engine.summary.code_lines import words_in
from hctx_addons.engine.summary.notes import CALLED, Note, Piece, note, one_line
from hctx_addons.engine.summary.speech_notes import attachment_notes, speech_notes
from hctx_core.calls.outcome import Outcome
from hctx_core.calls.speakers import Speaker

_REPLY = 62  # the worth of a closing reply's sentences
_IN_DOUBT = 70  # and of an edit whose outcome is not known
_MERE_ANNOUNCEMENT = 100  # characters
_MERE_ANSWER = 300  # characters up to which the user's words may only answer the reply before them


def made_edits(steps: list[Step]) -> list[Exchange]:
    return [
        call
        for step in steps
        for call in step.exchanges
        if call.edits and call.outcome_of_edits is Outcome.SUCCEEDED
    ]


def notes_on(
    steps: list[Step],
    histories: dict[str, str],
    archive: Archive,
    shorten: Callable[[str], str],
    talk: frozenset[str],
    earlier: list[Note],
) -> list[Note]:
    """`histories` has the reference for each file that these steps changed."""
    calls, notes = CallWriter(steps, archive, shorten, talk, earlier), []
    told = {word for each in earlier for piece in each.pieces for word in words_in(piece.text)}
    # Some models reason at length, and say next to nothing between their calls.
    thought = sum(len(part.text) for step in steps for part in step.assistant if part.kind == "thinking")
    is_silent = thought > 5 * sum(len(step.said) for step in steps if step.exchanges)
    for turn in _turns(steps):
        by_file = changes_by_file(made_edits(turn))
        for step in turn:
            speeches = list(speeches_in(step))
            typed = [speech.text for speech in speeches if speech.speaker is Speaker.USER]
            notes += _words(step, typed, shorten, is_silent, calls.has_just_failed)
            calls.has_just_failed &= not step.said
            for call in step.exchanges:
                if call.edits and call.outcome_of_edits is Outcome.UNKNOWN:
                    head = f"{one_line(shorten(call.title), 200)} → not known whether it was made"
                    notes.append(note(step.number, "failure", [Piece(CALLED, head, _IN_DOUBT, -1)]))
                notes += [
                    change_note(path, edits, histories[path], shorten, talk, told, calls.has_unmended_failure)
                    for path, edits in by_file.items()
                    if edits[-1][0] is call
                ]
                if not call.edits or call.went_wrong or call.commands:
                    notes += calls.notes_on(call)
            notes += [each for speech in speeches for each in speech_notes(speech, step.number, archive)]
            notes += attachment_notes(step, archive)
    return [each for each in notes if each.pieces]


def _turns(steps: list[Step]) -> Iterator[list[Step]]:
    """Runs of steps whose edits can be told together: no remark, user, failure or commit parts them."""
    turn: list[Step] = []
    for step in steps:
        is_landmark = any(
            call.commands and (call.went_wrong or call.shell_effects.reach or call.published)
            for call in step.exchanges
        )
        if len(step.said) > _MERE_ANNOUNCEMENT:
            yield turn
            turn = []
        turn.append(step)
        if step.user or is_landmark:
            yield turn
            turn = []
    yield turn


def _words(
    step: Step, typed: list[str], shorten: Callable[[str], str], is_silent: bool, after_a_failure: bool
) -> list[Note]:
    said = shorten(step.said)
    if not step.exchanges or (typed and len(said) > _MERE_ANSWER):
        is_answered = any(len(text) < _MERE_ANSWER for text in typed)
        return [note(step.number, "words", prose.reply_pieces(said, _REPLY, is_answered))]
    remarks = prose.remark_pieces(said, any(call.edits for call in step.exchanges), after_a_failure)
    reasoning = "\n".join(part.text for part in step.assistant if part.kind == "thinking")
    if reasoning and not any(piece.worth > 50 for piece in remarks):
        concluded = prose.conclusions_in(shorten(reasoning), 60 if is_silent else 40)
        return [note(step.number, "words", concluded), note(step.number, "words", remarks)]
    return [note(step.number, "words", remarks)]
