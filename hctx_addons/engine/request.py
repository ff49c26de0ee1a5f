"""A model request, as far as it can be understood without its conversation."""

import json
import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

from hctx_addons.engine import reasons
from hctx_addons.engine.history.history import History
from hctx_addons.engine.wire import bedrock
from hctx_addons.engine.wire.base import Purpose, Wire
from hctx_addons.engine.wire.body import Body
from hctx_addons.engine.wire.rounds import ROUNDS
from hctx_addons.engine.wire.tools import Tools, declared_tools
from hctx_core import home
from hctx_core.clients import find_client
from hctx_core.config import Config
from hctx_core.pricing.providers import Provider, provider_at
from hctx_core.text import well_formed

# How clients ask for their own summary of a conversation.
_ASKS_FOR_SUMMARY = re.compile(
    r"CRITICAL: Respond with TEXT ONLY|create a detailed summary of the conversation"
    r"|CONTEXT CHECKPOINT COMPACTION|You are the component that summarizes a conversation"
    r"|<state_snapshot>|\"compaction_trigger\""
)
# How clients tell the model where it works.
_FOLDER_CLUES = (b"<cwd>", b"orking directory: ", b"working in the directory: ", b"Workspace Directories:")
_FOLDER = re.compile(rb'(?:\*\*|\\n|[ -])*((?:/|[A-Za-z]:)(?:[^"\\<]|\\[^nr"]){1,1000})')


@dataclass(frozen=True)
class Caller:
    """Who sent a request, as far as its route and headers tell."""

    client: str = ""
    project: str = ""
    other_projects: tuple[str, ...] = ()  # other folders that its launch's arguments name
    session: str = ""
    # How this agent reaches `decompress` although its requests do not list it.
    deferred_tool: str | None = None
    deferred_via: tuple[str, ...] = ()  # if given, only a request that declares one of these tools reaches it
    may_serve: bool = True  # False for one whose tools the user restricted, or that an agent of ours runs
    shrinks: Literal["", "failures", "all"] = ""  # the huge new outputs that its hooks cannot replace
    untouched: str = ""  # why its requests must be relayed as they are
    compacting: bool = False
    subscription: bool = False  # tokens cost this user no money
    anthropic_key: bool = False
    window: int | None = None  # where a header widens the model's window


@dataclass
class ModelRequest:
    wire: Wire
    purpose: Purpose
    origin: str  # the provider's scheme and host
    path: str
    content: bytes  # decoded, if it came compressed
    caller: Caller
    time: float  # by the client's clock where it tells, since the cache's age is reckoned from it
    continued: bool = False  # it goes on from the model's call that we answered
    port: int = 0  # tells apart two servers on one host

    @cached_property
    def body(self) -> Body:
        return self.wire.body(self.content)

    @cached_property
    def model(self) -> str:
        return well_formed(self.wire.model(self.body, self.path))[:200]

    @property
    def provider(self) -> Provider:
        return provider_at(self.origin, self.path)

    @property
    def answering_model(self) -> str:
        """Some providers answer to Claude's names with a model of their own."""
        return self.provider.model_behind(self.model)

    @cached_property
    def tool_lists(self) -> tuple[bytes, ...]:
        return tuple(map(bytes, self.wire.tool_lists(self.body)))

    @cached_property
    def tools(self) -> Tools:
        return declared_tools(*self.tool_lists)

    @cached_property
    def way_back(self) -> str | None:
        """The name under which this request's model can call `decompress`, if it can."""
        via = self.caller.deferred_via
        reachable = not via or not self.tools.names.isdisjoint(via)
        return self.tools.decompress or (self.caller.deferred_tool if reachable else None)

    @cached_property
    def fixed_size(self) -> int:
        """Bytes of the instructions and tools."""
        fields = self.body.fields
        return sum(len(memoryview(value)) for key, value in fields.items() if key != self.wire.history_key)

    @cached_property
    def project(self) -> str:
        launched_in, others = self.caller.project, self.caller.other_projects
        stated = self._stated_project() if others or not launched_in else ""
        return stated if stated in others or not launched_in else launched_in

    def why_untouched(self, config: Config) -> str:
        """Empty for a request whose history we may read."""
        if not config["compression.enabled"]:
            return reasons.SWITCHED_OFF
        if self.caller.untouched:
            return self.caller.untouched
        if self.wire.held_by_server(self.body):
            return reasons.HELD_BY_SERVER
        if not self.body.items:
            return (
                reasons.NO_WAY_BACK if self.wire.history_key in self.body.fields else reasons.UNKNOWN_FORMAT
            )
        return ""

    def is_turn(self, history: History) -> bool:
        """False for a token count or the client's compaction: they see the view, and change nothing."""
        if self.purpose != "turn" or self.caller.compacting or self.body.get("compaction"):
            return False
        role, parts = history.last_message()
        texts = (part.text[:3000] for part in parts[-1:] if part.kind in ("text", "opaque"))
        return role == "assistant" or not any(map(_ASKS_FOR_SUMMARY.search, texts))

    def takes_our_tools(self, history: History, config: Config) -> bool:
        """Only an agent's request does: one with tools of its own, and the freedom to call any or none."""
        chosen = config.named("clients").get(self.caller.client, {}).get("serveTools")
        wanted, rounds = chosen or config["compression.serveTools"], ROUNDS.get(self.wire.name)
        if self.continued or wanted == "never" or not rounds or not self.caller.may_serve:
            return self.continued
        client = find_client(self.caller.client)
        is_agent = self.tools.functions or wanted == "always" or (client and client.agent_without_tools)
        # A client may continue a stored reply by its id, and would then meet our calls unanswered.
        # Only its second request shows whether it does.
        may_chain = rounds.is_stored(self.body) and not history.length
        return bool(is_agent) and not (may_chain or self.forces_a_call) and self._can_be_joined(history)

    @property
    def forces_a_call(self) -> bool:
        """Whether the request demands a tool call, or forbids one."""
        return not ROUNDS[self.wire.name].leaves_choice(self.body)

    def allows_hidden_rounds(self, history: History) -> bool:
        """Never where the provider stores replies: the client might continue one by its id."""
        rounds = ROUNDS.get(self.wire.name)
        return rounds is not None and not rounds.is_stored(self.body) and self._can_be_joined(history)

    def _can_be_joined(self, history: History) -> bool:
        rounds = ROUNDS[self.wire.name]
        is_retry = any(map(self.body.get, rounds.single_use))
        prefilled = self.purpose == "turn" and not is_retry and _ends_in_prefill(history)
        return rounds.can_be_joined(self.body) and not (prefilled or bedrock.streams_at(self.path))

    def _stated_project(self) -> str:
        """From the client's own preamble only: a tool's output could name any folder."""
        keys = ("system", "instructions", "systemInstruction", "system_instruction")
        preamble = [bytes(self.body.fields[key]) for key in keys if key in self.body.fields]
        for item in map(bytes, self.body.items[:8]):
            if re.search(rb'"role": ?"(?:assistant|model|tool)"|"call_id"', item):
                break
            preamble.append(item)
        for text in preamble:
            for clue in _FOLDER_CLUES:
                if (at := text.find(clue)) >= 0 and (found := _FOLDER.match(text, at + len(clue))):
                    return _project_at(found[1])
        return ""


def _ends_in_prefill(history: History) -> bool:
    """A turn that the provider paused to run a tool of its own also comes back with the assistant last."""
    if history.entries[-1].role != "assistant":
        return False
    return all(part.kind in ("text", "thinking") for part in history.last_message().parts)


@lru_cache(maxsize=256)
def _project_at(escaped: bytes) -> str:
    try:
        return home.project_of(json.loads(b'"%s"' % escaped).strip())
    except (ValueError, OSError):
        return ""
