"""TOML. Tables are added at the end and cut out by their lines.

tomlkit would do both, but it counts the comments above a table as part of the table before it.
"""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from hctx_core.editing.tree import MISSING, Route, leaves, wrapped

_SECTION_START = re.compile(r"(?m)^(?=[ \t]*\[\[?[^]\n]+\]\]?[ \t]*(?:#.*)?\r?$)")


def read(text: str) -> Any:
    try:
        return tomllib.loads(text)
    except ValueError as error:
        place = str(error).replace("end of document", f"line {text.count('\n') + 1}")
        raise ValueError(f"not valid TOML: {place}") from None


def edits(text: str, route: Route, value: Any, ascii_only: bool) -> Iterator[str]:
    import tomlkit  # slow to import, and a launch only reads

    if value is MISSING:
        yield from _without_table(text, tuple(part for part in route if isinstance(part, str)))
    elif isinstance(value, dict | list):
        gap = "\n" if text.endswith("\n") else "\n\n"
        yield (text + gap if text else "") + tomlkit.dumps(wrapped(route, value))
    document = tomlkit.parse(text)
    parent: Any = document
    for part in route[:-1]:
        parent = parent[part]
    if value is MISSING:
        del parent[route[-1]]
    elif isinstance(parent, list) and route[-1] == len(parent):
        parent.append(value)
    else:
        parent[route[-1]] = value
    yield tomlkit.dumps(document)


def _without_table(text: str, name: Route) -> Iterator[str]:
    """Candidates: the text without any section of that table, then without each entry of a `[[table]]`."""
    sections = _SECTION_START.split(text)
    inside = {at: found for at, found in enumerate(map(_name, sections)) if found[: len(name)] == name}
    yield _cut(sections, set(inside))
    starts = [at for at, found in inside.items() if found == name]
    for start, end in zip(starts, [*starts[1:], len(sections)], strict=False):
        yield _cut(sections, {at for at in inside if start <= at < end})


def _name(section: str) -> Route:
    """The route in its header. tomllib reads it, since the parts may be quoted."""
    header = section.partition("\n")[0].strip().replace("[[", "[").replace("]]", "]")
    with suppress(ValueError):
        if header.startswith("["):
            return leaves(tomllib.loads(f"{header}\nend = 0"))[0][0][:-1]
    return ()


def _cut(sections: list[str], unwanted: set[int]) -> str:
    """The comments at the end of an unwanted section stay: they belong to the next table."""
    text = ""
    for at, section in enumerate(sections):
        if at in unwanted:
            lines = section.splitlines(keepends=True)
            last = max(n for n, line in enumerate(lines) if line.strip() and line.strip()[0] != "#")
            section = "".join(lines[last + 1 :])
            text = text[:-1] if text.endswith("\n\n") or text == "\n" else text
        text += section
    return text
