"""The definitions that a request goes out with, and the record of the tools that clients carry and call."""

import threading
from dataclasses import replace

from cachetools import LRUCache

from hctx_addons.engine.definitions import choice
from hctx_addons.engine.definitions.listing import folded, listed, original_of
from hctx_addons.engine.state import Reading, State
from hctx_addons.engine.wire.tools import FoldedTools
from hctx_core.config import Config
from hctx_core.index import declared_tools, originals
from hctx_core.index.declared_tools import Carrier, Declared
from hctx_core.original import Child, Original

HABIT_SECONDS = 14 * 86_400  # how far back we look for the tools that a user calls
_NEWEST_STEPS = 3  # only their calls count as new, even if we meet a long history for the first time
_MOST_UNSAVED = 10_000


class Catalog:
    def __init__(self) -> None:
        self._bundles: LRUCache[tuple[str, ...], list[Original]] = LRUCache(32)
        self._noted: LRUCache[tuple[Carrier, tuple[bytes, ...]], tuple[int, int]] = LRUCache(64)
        self._unsaved: LRUCache[tuple[Carrier, str], Declared] = LRUCache(_MOST_UNSAVED)
        self._lock = threading.Lock()

    def fold(self, reading: Reading, is_turn: bool, config: Config) -> tuple[Reading, FoldedTools | None]:
        """The reading with its conversation's choice, and the tools as they go out."""
        before = reading.before
        if is_turn:
            before = replace(before, kept_whole=self._kept_whole(reading, config))
        tools = self._folded(reading, before, config)
        return reading._replace(before=before, folded_size=tools.gain if tools else 0), tools

    def _kept_whole(self, reading: Reading, config: Config) -> tuple[str, ...] | None:
        """A conversation's choice, made once: the tools that its user often calls. None folds no tool."""
        request = reading.request
        if not choice.is_undecided(reading):
            return reading.before.kept_whole
        if not choice.is_worth_it(reading, config):
            return None
        shares = declared_tools.shares_calling(request.caller.client, request.time - HABIT_SECONDS)
        return tuple(
            name
            for name, tool in listed(request.tool_lists).items()
            if choice.is_habit(shares.get(name, 0), tool.gain or tool.size)
        )

    def _folded(self, reading: Reading, state: State, config: Config) -> FoldedTools | None:
        """The tools as they go out. The whole definitions of the folded ones are stored first."""
        request, kept, patterns = reading.request, state.kept_whole, config["compression.neverFold.tools"]
        if kept is None or state.definitions_refused or not request.allows_hidden_rounds(reading.history):
            return None
        foldable = {
            name: tool
            for name, tool in listed(request.tool_lists).items()
            if tool.text
            and not (name in kept or choice.is_always_whole(name, request) or choice.is_named(name, patterns))
        }
        toolbox = choice.toolbox_of(foldable, request)
        boxed = {toolbox.prefix + tool for tool in toolbox.tools} if toolbox else set()
        names = tuple(name for name, tool in foldable.items() if tool.short and name not in boxed)
        if not (names or toolbox):
            return None
        tools = folded(request.tool_lists, names, toolbox)
        self._store(tuple(tools.texts.values()))
        return tools

    def _store(self, texts: tuple[str, ...]) -> None:
        """Stores the definitions under one parent, so that one look-up tells whether they are still there."""
        with self._lock:
            if texts not in self._bundles:
                children = list(map(original_of, texts))
                refs = [child.ref for child in children]
                parent = Original(" ".join(refs).encode(), "fold", children=tuple(map(Child, refs)))
                self._bundles[texts] = [*children, parent]
            bundle = self._bundles[texts]
        if not originals.exists(bundle[-1].ref):
            originals.store(bundle, None)

    def note(self, reading: Reading, sent: FoldedTools | None) -> None:
        """Notes the declared tools once an hour, and each new call at once. `flush` writes the notes."""
        request, history = reading.request, reading.history
        session = request.caller.session or reading.before.conversation
        carrier = Carrier(request.project, session, request.caller.client)
        steps = history.steps(max(reading.before.length, history.length - _NEWEST_STEPS), history.length)
        called = {exchange.name for step in steps for exchange in step.exchanges}
        key, stamp = (carrier, request.tool_lists), (int(request.time // 3600), sent.gain if sent else 0)
        with self._lock:
            is_due, self._noted[key] = self._noted.get(key) != stamp, stamp
            for name, tool in listed(request.tool_lists).items():
                was_called = name in called or name.rpartition(".")[2] in called
                if is_due or was_called:
                    waiting = self._unsaved.get((carrier, name))
                    last_call = request.time if was_called else waiting.called if waiting else None
                    size_sent = tool.size - (sent.gains.get(name, 0) if sent else 0)
                    self._unsaved[carrier, name] = Declared(
                        name, tool.size, size_sent, request.time, last_call
                    )

    def flush(self) -> None:
        with self._lock:
            unsaved = dict(self._unsaved)
        if unsaved:
            declared_tools.save([(carrier, row) for (carrier, _), row in unsaved.items()])
        with self._lock:
            for key, row in unsaved.items():
                if self._unsaved.get(key) is row:
                    del self._unsaved[key]
