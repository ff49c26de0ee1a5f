"""Notes on the user's words, and on what the client or a sub-agent said in between."""

import re

from hctx_addons.engine.history.shape import Attachment
from hctx_addons.engine.history.step import Step
from hctx_addons.engine.history.verbatim import LONG_PASTE, Speech
from hctx_addons.engine.summary.archive import Archive
from hctx_addons.engine.summary.notes import ALWAYS, CALLED, SHOWN, Note, NoteKind, Piece, note, one_line
from hctx_addons.engine.summary.prose import report_pieces
from hctx_core.calls import speakers
from hctx_core.calls.speakers import Speaker
from hctx_core.digest import digest
from hctx_core.digest.excerpt import fence

_NOTICE = 48  # the worth of the lines of a client's notice
_PASTE_END = 700  # characters kept at each end of a paste, which is where people write what they want
_SHORT = 1000  # characters up to which a text that we are unsure of stays whole
_OUR_TAG = re.compile(r"</?(?:user|rules|notice|episode|chapter|working-set|hypercontext)\b")
_SLASH_COMMAND = re.compile(
    r"<command-name>(.*?)</command-name>(?:.*<command-args>(.*)</command-args>)?", re.S
)
_REPORTED = re.compile(r"<(summary|result)>(.*)</\1>", re.DOTALL)
_SKILL_ARGUMENTS = "\nARGUMENTS: "


def speech_notes(speech: Speech, step: int, archive: Archive) -> list[Note]:
    speaker, text, in_result = speech.speaker, speech.text, speech.in_result
    if speaker is Speaker.USER:
        return [_user(text, in_result, step, archive)]
    if speaker is Speaker.NOISE:
        return []
    bare = speakers.without_reminder_tags(text)
    if speaker is Speaker.RULES:
        # A skill is the same whatever it is asked to do.
        rules, _, asked = bare.partition(_SKILL_ARGUMENTS) if len(bare) > _SHORT else (bare, "", "")
        notes = [tagged("rules", rules, step, in_result, key=_name_of_rules(rules))]
        return [*notes, tagged("notice", f"ARGUMENTS: {asked}", step, in_result)] if asked else notes
    # Without a tag or a known wording, it might be an instruction, or even the user's.
    is_unsure = not (
        speakers.is_known_to_pass(text) and (speech.from_client or text.lstrip().startswith("<"))
    )
    if is_unsure and len(bare) <= _SHORT:
        return [tagged("notice", bare, step, in_result)]
    if speaker is Speaker.AGENT:
        report = "\n".join(body for _, body in _REPORTED.findall(bare)) or bare
        head = f"a background task or another agent reported → {archive.text(text, 'report')}"
        return [note(step, "call", [Piece(CALLED, head, 0, -1), *report_pieces(report)])]
    picks = digest(bare, 300).shown
    lines = [Piece(SHOWN, pick.text, _NOTICE, at) for at, pick in enumerate(picks)]
    return [note(step, "notice", [Piece(CALLED, "the client said then:", 0, -1), *lines] if lines else [])]


def tagged(kind: NoteKind, text: str, step: int, is_foreign: bool, key: str = "", detail: str = "") -> Note:
    """A note that never fades. Unless the user wrote the text, it must not open or close our tags."""
    if (is_foreign or kind != "user") and (_OUR_TAG.search(text) or (is_foreign and kind != "user")):
        text = fence(text)
    return note(step, kind, [Piece("", f"<{kind}{detail}>\n{text}\n</{kind}>", ALWAYS, 0)], key)


def attached(attachments: tuple[Attachment, ...], archive: Archive) -> str:
    return ", ".join(f"{one_line(each.media_type, 40)} {archive.attachment(each)}" for each in attachments)


def attachment_notes(step: Step, archive: Archive) -> list[Note]:
    """On the images and files that came with the user's words."""
    listed = (attached(part.attachments, archive) for part in step.user if part.attachments)
    texts = (f"<user-attached>{each}</user-attached>" for each in listed)
    return [note(step.number, "user", [Piece("", text, ALWAYS, 0)]) for text in texts]


def _user(text: str, in_result: bool, step: int, archive: Archive) -> Note:
    if text.lstrip().startswith("<command-") and (command := _SLASH_COMMAND.search(text)):
        text = f"{command[1]} {command[2] or ''}".strip()
    if len(text) > LONG_PASTE:
        ref, short = archive.text(text, "user"), digest(text, _PASTE_END)
        gap = f"[…] [a long paste, shortened here: {short.describe()}, whole at {ref}]\n{short.quote()}\n[…]"
        text = f"{text[:_PASTE_END]}\n{gap}\n{text[-_PASTE_END:]}"
    return tagged("user", text, step, in_result, detail=" relayed" if in_result else "")


def _name_of_rules(text: str) -> str:
    """The same for each copy of one skill, rule file or mode. A short text is only ever its own copy."""
    first, _, rest = text.strip().partition("\n")
    if first.startswith("<skill"):  # its name is on the next line
        return first + rest[:200].partition("\n")[0]
    if tag := re.match(r"<[\w -]+>", first):
        return tag[0]
    return first[:300] if len(text) > _SHORT else text
