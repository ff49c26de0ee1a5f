"""Transcripts lack the client's tool definitions, so filler of their usual size takes their place."""

from typing import NamedTuple

from hctx_addons.engine import Attempt, is_everyday
from hctx_addons.engine.wire import WIRES
from hctx_addons.engine.wire.body import Json
from hctx_cli.replay.transcripts.recording import Recording
from hctx_cli.simulator.our_tools import our_tools
from hctx_core.config import Config


class Usual(NamedTuple):
    foldable: int  # bytes that folding takes out of its first request, with no MCP server of the user's
    defers_ours: bool  # it declares only our tools in _ALWAYS_LOADED, and loads the others on demand


# Measured on the versions in tests/clients. Qoder's transcripts are read as Claude Code's.
USUAL = {"claude-code": Usual(18_000, True), "codebuddy": Usual(35_000, False), "codex": Usual(1300, True)}
DEFINITION_SIZE = 3000  # bytes, of each rare tool that a transcript calls
_MOST_OF_THE_PROMPT = 0.4  # a sub-agent has a short prompt, and fewer tools
_ALWAYS_LOADED = ("__decompress", "__hc_search")


def declared(recording: Recording, prompt_size: int, config: Config) -> tuple[list[Json], list[Json]]:
    """The client's tools that may be folded, and ours."""
    usual, wire = USUAL[recording.client], WIRES[recording.wire]
    parts = (part for message in recording.messages for part in wire.read(message).parts)
    rare = dict.fromkeys(part.tool for part in parts if part.kind == "call" and not is_everyday(part.tool))
    ours = [
        tool for tool in our_tools(config) if not usual.defers_ours or tool["name"].endswith(_ALWAYS_LOADED)
    ]
    room, theirs = min(usual.foldable, int(prompt_size * _MOST_OF_THE_PROMPT)), []
    for name in rare:
        if room >= DEFINITION_SIZE and all(name != tool["name"] for tool in ours):
            theirs.append(_filler(name, DEFINITION_SIZE))
            room -= DEFINITION_SIZE
    return [*theirs, _filler("Unused", room)], ours


def _filler(name: str, size: int) -> Json:
    return {"name": name, "description": "A tool.".ljust(size), "input_schema": {"type": "object"}}


class Opened:
    """The folded tools whose definitions are in view."""

    def __init__(self) -> None:
        self._steps: dict[str, int] = {}  # at which each was shown

    @property
    def size(self) -> int:
        return len(self._steps) * DEFINITION_SIZE

    def takes_a_round(self, attempt: Attempt) -> bool:
        """Whether the newest step calls a folded tool whose definition the model must be shown first."""
        assert attempt.reading
        history, folded = attempt.reading.history, attempt.form.definitions
        in_view = range(attempt.fold.cut if attempt.fold else 0, history.length)
        self._steps = {name: step for name, step in self._steps.items() if step in in_view}
        if not (folded and history.length):
            return False
        called = {exchange.name for exchange in history.step(history.length - 1).exchanges}
        unseen = (called & folded.texts.keys()) - self._steps.keys()
        self._steps |= dict.fromkeys(unseen, history.length - 1)
        return bool(unseen)
