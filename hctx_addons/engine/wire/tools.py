"""Which tools a request declares, in any format, and whether ours are among them."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from hctx_addons.engine.wire.body import Json, dump, load
from hctx_addons.engine.wire.toolbox import Toolbox
from hctx_core.calls.kinds import own_tool
from hctx_core.original import SCHEME

_HOSTED = re.compile(
    r"(?:web_search|web_fetch|file_search|code_interpreter|code_execution|image_generation)\b"
)
_GROUPS = ("functionDeclarations", "function_declarations", "tools")
_HOLDERS = ("function", "custom", *_GROUPS)


class Tools(NamedTuple):
    names: frozenset[str] = frozenset()
    decompress: str | None = None  # as the request spells it
    our_size: int = 0  # bytes of our own definitions, which the user pays for with every request
    functions: bool = False  # whether any is run by the client, rather than by the provider


class FoldedTools(NamedTuple):
    """A request's tools, some of them in their short form."""

    lists: dict[bytes, bytes]  # what goes out for each piece of the request that declares tools
    texts: dict[str, str]  # each folded tool's whole definition
    gains: dict[str, int]  # the bytes that each of those saves
    gain: int  # bytes in all
    toolbox: Toolbox | None = None  # stands for those that are not declared at all


@lru_cache(maxsize=64)
def declared_tools(*lists: bytes) -> Tools:
    declared = {name: dump(tool) for encoded in lists for name, tool in declarations(load(encoded))}
    ours = {name: tool for name, encoded in declared.items() if (tool := own_tool(name, encoded.decode()))}
    # A client may have a `decompress` of its own, for archives. Ours is known by its server or definition.
    ways_back = [
        name
        for name, tool in ours.items()
        if tool == "decompress" and (name != tool or SCHEME.encode() in declared[name])
    ]
    functions = any(not _HOSTED.match(name) for name in declared)
    return Tools(
        frozenset(declared), next(iter(ways_back), None), sum(len(declared[name]) for name in ours), functions
    )


def declarations(value: Any, namespace: str = "", deferred: bool = True) -> Iterator[tuple[str, Json]]:
    """Each tool with its name. Without `deferred`, only those that the model is shown at once."""
    if isinstance(value, list):
        for element in value:
            yield from declarations(element, namespace, deferred)
    elif isinstance(value, dict) and (deferred or not value.get("defer_loading")):
        name = value.get("name") or value.get("type")
        if inner := next(filter(None, map(value.get, _HOLDERS)), None):
            within = f"{name}." if value.get("type") == "namespace" else namespace
            yield from declarations(inner, within, deferred)
        elif isinstance(name, str):
            yield namespace + name, value


def with_replaced(tools: Any, replacements: dict[str, Json]) -> Any:
    """Changes the tools of these names in place."""
    for name, tool in declarations(tools, deferred=False):
        if name in replacements:
            tool.clear()
            tool.update(replacements[name])
    return tools


def without(tools: Any, names: Collection[str]) -> Any:
    """A copy that lacks the tools of these names. Namespaces stay as they are."""
    if isinstance(tools, list):
        return [without(each, names) for each in tools if _own_name(each) not in names]
    if not isinstance(tools, dict) or tools.get("type") == "namespace":
        return tools
    return tools | {key: without(tools[key], names) for key in _GROUPS if key in tools}


def _own_name(tool: Any) -> Any:
    return (tool.get("function") or tool).get("name") if isinstance(tool, dict) else None
