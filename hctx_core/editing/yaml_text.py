"""YAML. An edit splices lines, because writing a loaded document back would indent all of it anew."""

import io
import json
import re
from collections.abc import Iterator
from textwrap import indent
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError

from hctx_core.editing.tree import MISSING, Route, wrapped


class _AnyTag(SafeConstructor):
    """A client's own tags, such as `!!js`, are read as their names."""


_AnyTag.add_constructor(None, lambda _, node: str(node.tag))


def _yaml() -> YAML:
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _AnyTag
    yaml.default_flow_style, yaml.width = False, 10_000
    yaml.representer.sort_base_mapping_type_on_output = False
    return yaml


def read(text: str) -> Any:
    try:
        return _yaml().load(text)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line if mark else text.count("\n", 0, getattr(error, "position", 0))
        raise ValueError(f"not valid YAML at line {line + 1}") from None


def edits(text: str, route: Route, value: Any, ascii_only: bool) -> Iterator[str]:
    def block(column: int) -> str:
        yaml, stream = _yaml(), io.StringIO()
        yaml.allow_unicode = not ascii_only
        yaml.dump(wrapped(route[-1:], value), stream)
        return indent(stream.getvalue().rstrip("\n"), " " * column)

    if not route:
        yield f"{text}{'' if text[-1:] in '\n' else '\n'}{block(0)}\n"
        return
    parent = _yaml().compose(text)
    for part in route[:-1]:
        parent = _entries(parent)[part][1]
    entries = _entries(parent)
    if parent.flow_style:
        added = "" if value is MISSING else json.dumps(wrapped(route[-1:], value), ensure_ascii=ascii_only)
        yield _in_brackets(text, parent, entries.get(route[-1]), added[1:-1])
        return
    first, _ = entries.get(route[-1]) or [*entries.values()][-1]
    in_list = isinstance(route[-1], int)
    start = text.rindex("-", 0, first.start_mark.index) if in_list else first.start_mark.index
    column = start - text.rfind("\n", 0, start) - 1
    end = _end_of_entry(text, start, column, in_list)
    if route[-1] not in entries:
        yield f"{text[:end]}\n{block(column)}{text[end:]}"
    elif value is MISSING:
        yield text[: start - column] + text[end + 1 :]
    else:
        yield text[:start] + block(column)[column:] + text[end:]


def _entries(node: Any) -> dict[str | int, tuple[Any, Any]]:
    """By key or position: the node with which the entry starts, and the node of its value."""
    if node.id == "mapping":
        return {key.value: (key, value) for key, value in node.value}
    return {position: (item, item) for position, item in enumerate(node.value)}


def _end_of_entry(text: str, start: int, column: int, in_list: bool) -> int:
    # An entry goes on while lines are indented further. A list under a key may start in the key's column.
    own_line = rf" {{{column}}}(?: |{'(?!)' if in_list else '-(?!--)'}) *\S.*"
    entry = re.compile(rf".*(?:(?:\n[ \t]*(?:#.*)?)*?\n{own_line})*").match(text, start)
    assert entry
    return entry.end()


def _in_brackets(text: str, parent: Any, entry: tuple[Any, Any] | None, added: str) -> str:
    if not entry:
        inside = parent.start_mark.index + 1
        last = [*_entries(parent).values()][-1][1].end_mark.index if parent.value else inside
        return f"{text[:last]}{', ' if parent.value else ''}{added}{text[last:]}"
    before, after = text[: entry[0].start_mark.index], text[entry[1].end_mark.index :]
    if added:
        return before + added + after
    if before.rstrip().endswith(","):
        return before.rstrip()[:-1] + after
    return before + re.sub(r"\A\s*,\s*", "", after)
