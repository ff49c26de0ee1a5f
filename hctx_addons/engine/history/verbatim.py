"""Who said what in a step, besides the model and its tools, and which of it must stay however old it is."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hctx_addons.engine.history.shape import Message, Part
from hctx_addons.engine.history.step import Exchange, Step
from hctx_core.calls import kinds, speakers
from hctx_core.calls.outcome import Outcome
from hctx_core.calls.speakers import Speaker

LONG_PASTE = 6000  # characters

_LOADS = re.compile(r"(?i)(?:activate_?|use_?|load_?)?skill|tool_?search")
_ASKS_USER = re.compile(r"(?i)ask_?user(?:_?question)?|ask_followup_question|question|request_user_input")
_RULE_FILE = re.compile(rf"(?:{speakers.RULE_FILE})$")
_UNCHANGED = re.compile(r"(?i)\bunchanged since (?:your |the )?last read")


class Speech(NamedTuple):
    speaker: Speaker
    text: str
    in_result: bool = False  # the client put it inside a tool's result, where the tool could have too
    from_client: bool = False  # its place shows that, whatever its wording


def is_lasting(message: Message, in_tool_round: bool) -> bool:
    """Whether a system entry stays one after its step is folded. The others go into the summary, in order."""
    if any(part.kind != "text" for part in message.parts):
        return True
    texts = [part.text for part in message.parts]
    if any(map(speakers.is_known_to_pass, texts)):
        return False
    spoken_by = {speakers.speaker_of(text, from_client=True) for text in texts}
    return not in_tool_round or spoken_by != {Speaker.NOTICE}


def speeches_in(step: Step) -> Iterator[Speech]:
    """In order. Lasting system entries are not among them."""
    for exchange in step.exchanges:
        if words := exchange.refusal_words:
            # An MCP server words its own errors, and can flag them too.
            is_flagged = exchange.flag is Outcome.FAILED and exchange.kind != kinds.MCP
            yield Speech(Speaker.USER, words, in_result=not (is_flagged or exchange.edits))
        yield from (_appended_speech(text, exchange, step) for text in exchange.unwrapped.appended)
    # What follows a skill's call or a slash command is its prompt.
    is_prompted = any(_LOADS.fullmatch(exchange.tool) for exchange in step.exchanges)
    for text in (
        piece for part in step.user if part.kind != "opaque" for piece in speakers.pieces_of(part.text)
    ):
        speech = _speech(text, from_client=False)
        if is_prompted and speech == Speech(Speaker.USER, text) and not text.startswith("<command-"):
            speech, is_prompted = Speech(Speaker.RULES, text), False
        is_prompted |= text.startswith("<command-message>")
        if text.strip():
            yield speech
    yield from (_speech(part.text, from_client=True) for part in passing_notices(step) if part.text.strip())


def passing_notices(step: Step) -> list[Part]:
    passing = (
        message for message in step.system if not is_lasting(message, bool(step.exchanges or step.held))
    )
    return [part for message in passing for part in message.parts]


def _appended_speech(text: str, exchange: Exchange, step: Step) -> Speech:
    """A tool can print a reminder itself, so one counts as the user's only where a client would put it.

    That place is the step's last result. For a model that takes system entries, nothing is added to results.
    """
    speech = _speech(text, from_client=True)._replace(in_result=True)
    is_last = exchange.result_number == max(each.result_number for each in step.exchanges)
    is_in_its_place = is_last and not step.system and speakers.may_be_added_to_result(text, exchange.tool)
    if speech.speaker is Speaker.USER and not is_in_its_place:
        return Speech(Speaker.NOTICE, text, in_result=True)
    return speech


def _speech(text: str, from_client: bool) -> Speech:
    speaker = speakers.speaker_of(text, from_client)
    words = speakers.typed_words(text) if speaker is Speaker.USER else text
    return Speech(speaker, words, from_client=from_client)


def loads_rules(exchange: Exchange) -> bool:
    """Whether the result instructs the model: a rule file, a skill or the definitions of tools."""
    is_rule_file = (
        exchange.read and _RULE_FILE.search(exchange.read.path) and not is_unchanged_notice(exchange)
    )
    return bool(is_rule_file or _LOADS.fullmatch(exchange.tool)) and not exchange.went_wrong


def asks_user(exchange: Exchange) -> bool:
    return bool(_ASKS_USER.fullmatch(exchange.tool))


def is_unchanged_notice(exchange: Exchange) -> bool:
    """The client answered a read by pointing at an earlier one."""
    return (
        bool(exchange.path) and len(exchange.output) < 1500 and bool(_UNCHANGED.search(exchange.output[:400]))
    )
