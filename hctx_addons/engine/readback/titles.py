"""A conversation's title: the first thing that the user really asked for."""

import re
from collections.abc import Iterator
from itertools import islice

from hctx_addons.engine.history.history import History
from hctx_addons.engine.history.step import Step
from hctx_addons.engine.history.verbatim import speeches_in
from hctx_core.calls.speakers import Speaker
from hctx_core.digest.excerpt import clip
from hctx_core.digest.terminal import clean
from hctx_core.masking import masked
from hctx_core.proxy import handoff
from hctx_core.text import well_formed

_LONGEST = 100  # characters
_GREETING_BYTES = 9  # "hi", "hello!" or "你好" names no subject
_TURNS_READ = 5
_CHARACTERS_READ = 2000
# Where a client wraps the request, or a command has it as its argument.
_WRAPPED = re.compile(r"<(user_query|command-args|task|user_message)>(?P<words>.*?)</\1>", re.S)
_AFTER_EDITOR_CONTEXT = re.compile(r"^#+ My request[^\n]*:\n(?P<words>.*)", re.S | re.M)
_NO_REQUEST = re.compile(
    r"\s*(?:<(?:command-\w+|bash-input|user_shell_command|ide_\w+)>|This is the [\w ]+\. We are setting up)"
)


def title_of(history: History) -> str:
    """Keys are masked, since a title shows in lists and in other agents' searches."""
    first = ""
    for words in (words for step in _first_turns(history) for words in _requests_in(step)):
        title = clip(" ".join(clean(masked(well_formed(words[:_CHARACTERS_READ]))).split()), _LONGEST)
        if len(title.encode()) > _GREETING_BYTES:
            return title
        first = first or title
    return first


def steps_for_title(history: History) -> Iterator[int]:
    """Those that `title_of` may read, besides the opening."""
    turns = (entry.steps_through - 1 for entry in history.entries if entry.opens_turn and entry.steps_through)
    return islice(turns, _TURNS_READ)


def _first_turns(history: History) -> Iterator[Step]:
    yield history.opening_as_step()
    yield from map(history.step, steps_for_title(history))


def _requests_in(step: Step) -> Iterator[str]:
    for speech in speeches_in(step):
        if speech.speaker is not Speaker.USER or speech.in_result:
            continue
        patterns = handoff.IN_PLACE, _WRAPPED, _AFTER_EDITOR_CONTEXT
        if found := next(filter(None, (pattern.search(speech.text) for pattern in patterns)), None):
            yield found["words"]
        elif not _NO_REQUEST.match(speech.text):
            yield speech.text
