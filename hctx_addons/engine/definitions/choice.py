"""Whether a conversation's definitions are folded, and which stay whole."""

from collections.abc import Collection
from fnmatch import fnmatch

from hctx_addons.engine.definitions.listing import ROUND_COST, Listed
from hctx_addons.engine.request import ModelRequest
from hctx_addons.engine.state import Reading
from hctx_addons.engine.wire.toolbox import Toolbox
from hctx_core.calls.kinds import EDIT, MCP, OURS, PLAN, SHELL, kind_of, own_tool, plain_name
from hctx_core.config import Config
from hctx_core.original import SCHEME
from hctx_core.pricing import models

_READS = "read readfile readmanyfiles view viewfile ls listdir listdirectory listfiles"
_SEARCHES = "glob grep grepsearch find findfiles filesearch searchfiles searchfilecontent codebasesearch"
_FOLLOWS_A_COMMAND = "wait writestdin"
# These descriptions tell the model how to work, so it must read them before it ever calls the tool.
_GUIDES = "skill useskill activateskill loadskill updatetopic"
_EVERYDAY = frozenset(f"{_READS} {_SEARCHES} {_FOLLOWS_A_COMMAND} {_GUIDES}".split())
# These only continue a plan that another tool has begun, so they need not start whole.
_GO_ON_WITH_A_PLAN = ("taskupdate", "exitplanmode")
_SEARCH = "hc_search"  # it finds what is folded, so it stays declared beside `decompress`
_FEWEST_IN_TOOLBOX = 4  # fewer tools take no more room than the toolbox itself


def is_undecided(reading: Reading) -> bool:
    """A first request always is: a state found for it belongs to another conversation that opened alike."""
    return not reading.history.length or reading.before.time is None


def is_worth_it(reading: Reading, config: Config) -> bool:
    """Whether to fold any definition in a conversation that we meet for the first time."""
    request, history = reading.request, reading.history
    if config["compression.paused"] or not config["compression.foldDefinitions"]:
        return False
    if request.provider.counts_requests:
        return False  # a hidden round would cost a request, and a shorter request saves nothing
    if models.binds_thinking(request.answering_model) and any(
        entry.thinking_size for entry in history.entries
    ):
        return False  # it began without us, and changing its tools would invalidate its thinking
    # A first request that forces a call usually wants one answer. A hidden round would double its price.
    return request.allows_hidden_rounds(history) and not request.forces_a_call


def is_habit(share: float, gain: int) -> bool:
    """Whether a tool that this share of conversations calls costs less whole than `gain` bytes shorter.

    A conversation that calls it folded pays for a hidden round, and for those bytes after all.
    """
    return share * (ROUND_COST + gain) >= gain


def toolbox_of(foldable: dict[str, Listed], request: ModelRequest) -> Toolbox | None:
    """Our own tools are many and small, so that even their short forms would be a burden."""
    way_back = request.tools.decompress
    if not way_back:
        return None
    prefix = way_back.removesuffix("decompress")
    ours = tuple(
        tool
        for name, listing in foldable.items()
        if (tool := own_tool(name, SCHEME))
        and name == listing.tool["name"] == prefix + tool
        and tool != _SEARCH
    )
    toolbox = Toolbox(prefix, ours)
    return toolbox if len(ours) >= _FEWEST_IN_TOOLBOX and toolbox.name not in request.tools.names else None


def is_always_whole(name: str, request: ModelRequest) -> bool:
    bare = name.rpartition(".")[2]
    kind = MCP if name.startswith("mcp__") else kind_of(bare)
    if name in ([request.tools.decompress] if request.tools.decompress else request.caller.deferred_via):
        return True  # the way back
    if kind in (MCP, OURS):
        return False
    # A subscription is valid only in the vendor's own client, which the vendor may recognise by its tools.
    is_login = request.caller.subscription and not request.caller.anthropic_key
    return is_login or is_everyday(bare)


def is_everyday(name: str) -> bool:
    is_basic = kind_of(name) in (SHELL, EDIT, PLAN) or plain_name(name) in _EVERYDAY
    return is_basic and plain_name(name) not in _GO_ON_WITH_A_PLAN


def is_named(name: str, patterns: Collection[str]) -> bool:
    spellings = (name.lower(), name.lower().rpartition(".")[2])
    return any(fnmatch(spelling, pattern.lower()) for pattern in patterns for spelling in spellings)
