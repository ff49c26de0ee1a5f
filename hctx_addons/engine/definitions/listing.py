"""A request's tools in both forms. Clients send the same list again and again, so it is worked out once."""

from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from hctx_addons.engine.definitions import short_form
from hctx_addons.engine.wire.body import Json, dump, load
from hctx_addons.engine.wire.toolbox import Toolbox
from hctx_addons.engine.wire.tools import FoldedTools, declarations, with_replaced, without
from hctx_core.original import Original
from hctx_core.text import to_bytes

# A hidden round costs about as much as carrying so many bytes through a conversation of the usual length.
# That holds at all common prices, since both are mostly cache reads.
ROUND_COST = 4000
SMALLEST_GAIN = ROUND_COST // 20  # pays for itself if one conversation in twenty needs the round
# Responses' other namespaces may be reserved: the provider then demands their definitions as it knows them.
_OPEN_NAMESPACES = ("functions.", "mcp__")


class Listed(NamedTuple):
    tool: Json
    size: int
    text: str = ""  # the whole definition; empty if it cannot be folded
    short: Json | None = None  # None too if that would gain too little
    gain: int = 0  # bytes that the short form saves


@lru_cache(maxsize=32)
def listed(lists: tuple[bytes, ...]) -> dict[str, Listed]:
    """Every tool that takes room in the context, by name."""
    tools = [each for encoded in lists for each in declarations(load(encoded), deferred=False)]
    spellings = Counter(name.lower() for name, _ in tools)
    return {name: _listed(name, tool, spellings[name.lower()] == 1) for name, tool in tools}


def _listed(name: str, tool: Json, is_unique: bool) -> Listed:
    size = len(dump(tool))
    is_open = name == tool.get("name") or name.startswith(_OPEN_NAMESPACES)
    if not (is_unique and is_open and "name" in tool and short_form.is_plain_function(tool)):
        return Listed(tool, size)
    text = short_form.whole_text(name, tool)
    short = short_form.shortened(tool, original_of(text).ref)
    gain = size - len(dump(short))
    return Listed(tool, size, text, short, gain) if gain >= SMALLEST_GAIN else Listed(tool, size, text)


def original_of(text: str) -> Original:
    return Original(to_bytes(text), title=text.partition(":\n")[0])


@lru_cache(maxsize=32)
def folded(lists: tuple[bytes, ...], names: tuple[str, ...], toolbox: Toolbox | None) -> FoldedTools:
    """The tools of these names go out in their short form, and the toolbox in place of those in it."""
    tools = listed(lists)
    replacements = {name: short for name in names if (short := tools[name].short)}
    gains = {name: tools[name].gain for name in replacements}
    boxed = [toolbox.prefix + tool for tool in toolbox.tools] if toolbox else []
    if toolbox:
        replacements[boxed[-1]] = short_form.toolbox_for(toolbox, [tools[name].tool for name in boxed])
        share = len(dump(replacements[boxed[-1]])) // len(boxed)
        gains |= {name: tools[name].size - share for name in boxed}
    sent = {encoded: dump(without(with_replaced(load(encoded), replacements), boxed)) for encoded in lists}
    gain = sum(len(dump(load(encoded))) - len(sent[encoded]) for encoded in lists)
    return FoldedTools(sent, {name: tools[name].text for name in gains}, gains, gain, toolbox)
