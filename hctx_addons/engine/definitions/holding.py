"""No tool runs unless the model has seen its whole definition.

Nothing is remembered for this: a definition counts as seen while it stands whole in the request that we send.
So after a rewind, a purge, or a fold of the round that showed it, the tool's next call is held again.
"""

import re

from hctx_addons.engine.definitions.short_form import OPENING
from hctx_addons.engine.history.shape import HELD, Part
from hctx_addons.engine.wire.body import dump
from hctx_addons.engine.wire.rounds.base import Answer
from hctx_addons.engine.wire.tools import FoldedTools

_SHOWN = re.compile(re.escape(OPENING.encode()) + rb"([^\s\\]+):")
_FIRST_CALL = (
    f"{HELD} You had seen only the short form of this tool. Read its definition, then call it again if it is "
    "the right one: that call will run. The user has not seen this.\n\n"
)
_LATER_CALL = f"{HELD} It came after a call that was held. Make it again with that one."


def unseen(folded: FoldedTools | None, sent: bytes | None) -> dict[str, str]:
    """The definitions that the model cannot read in this request, by each name that would run their tool."""
    if not (folded and sent):
        return {}
    texts = dict(folded.texts)
    for found in _SHOWN.finditer(sent):
        name = found[1].decode(errors="replace")
        if name in texts and sent.startswith(dump(texts[name])[1:-1], found.start()):
            del texts[name]
    # Some clients mend a name's case, and a call may leave out the default namespace.
    return {
        spelling: text
        for name, text in texts.items()
        for spelling in (name.lower(), name.lower().removeprefix("functions."))
    }


def answer(call: Part, definition: str | None) -> Answer:
    """The result of a held call. `definition` is None if it was held only for coming after another."""
    return Answer(call, _FIRST_CALL + definition if definition else _LATER_CALL)
