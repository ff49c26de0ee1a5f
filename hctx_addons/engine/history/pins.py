"""Old steps that are never folded: those with parts that must stay, or that `neverFold` names."""

from fnmatch import fnmatch
from typing import NamedTuple

from hctx_addons.engine.history.history import History
from hctx_addons.engine.history.step import Exchange
from hctx_core.digest.kept_whole import is_named


class NeverFold(NamedTuple):
    tools: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()

    def names(self, exchange: Exchange) -> bool:
        if is_named(exchange.tool, exchange.command, self.tools, self.commands):
            return True
        given = (
            exchange.path,
            exchange.read.path if exchange.read else "",
            *(edit.path for edit in exchange.edits),
        )
        paths = ["/" + path.replace("\\", "/").lower().lstrip("/") for path in given if path]
        patterns = [
            pattern.replace("\\", "/").lower().removeprefix("./").strip("/") for pattern in self.paths
        ]
        # A pattern names the end of a path, or a folder on the way.
        return any(
            fnmatch(path, f"*/{pattern}") or fnmatch(path, f"*/{pattern}/*")
            for path in paths
            for pattern in patterns
        )


def pinned_steps(history: History, first: int, end: int, rules: NeverFold) -> list[int]:
    pinned = {entry.steps_through - 1 for entry in history.entries_of(first, end) if entry.opaque}
    if any(rules):
        pinned |= {step.number for step in history.steps(first, end) if any(map(rules.names, step.exchanges))}
    return sorted(pinned)
