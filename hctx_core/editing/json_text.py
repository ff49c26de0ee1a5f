"""JSON, with comments and trailing commas too. An edit splices the text, since files can be megabytes."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from hctx_core.editing.tree import MISSING, Route

_STRING = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_COMMENT = r"//[^\r\n]*|/\*.*?\*/"
_TOKEN = re.compile(rf"(?P<comment>{_COMMENT})|{_STRING}|[][{{}}:,]|[^][{{}}:,\s/]+", re.DOTALL)


class _Member(NamedTuple):
    name: str | int
    start: int
    value_start: int
    end: int
    comma: int | None


def read(text: str) -> Any:
    if not any(_tokens(text, 0)):
        return None
    with suppress(ValueError):
        return json.loads(text)
    import json5

    try:
        return json5.loads(text)
    except ValueError as error:
        position = re.search(r"(?:char|index) (\d+)", str(error))
        line = text.count("\n", 0, int(position[1]) if position else len(text)) + 1
        raise ValueError(f"not valid JSON at line {line}") from None


def edits(text: str, route: Route, value: Any, ascii_only: bool) -> Iterator[str]:
    step = found[1] if (found := re.search(r"\n([ \t]+)[\"'\w{]", text)) else "  "

    def spelt(content: Any, indent: str | None) -> str:
        layout = None if indent is None else step
        return json.dumps(content, indent=layout, ensure_ascii=ascii_only).replace("\n", f"\n{indent}")

    if not route:
        yield f"{text}{'\n' if text.strip() else ''}{spelt(value, '')}\n"
        return
    opening = next(_tokens(text, 0)).start()
    for part in route[:-1]:
        opening = {member.name: member for member in _members(text, opening)[0]}[part].value_start
    members, closing = _members(text, opening)
    indent: str | None = _indent_at(text, opening) + step
    if members:
        indent = _indent_at(text, members[-1].start) if "\n" in text[opening : members[-1].start] else None
    if not (member := {member.name: member for member in members}.get(route[-1])):
        name = f"{spelt(route[-1], None)}: " if isinstance(route[-1], str) else ""
        yield _with_last(text, members, closing, indent, name + spelt(value, indent))
    elif value is MISSING:
        yield _without(text, members, member)
    else:
        yield text[: member.value_start] + spelt(value, indent) + text[member.end :]


def _with_last(text: str, members: list[_Member], closing: int, indent: str | None, added: str) -> str:
    """The text with a new last member. `indent` is None where the members share one line."""
    if indent is None:
        return f"{text[: members[-1].end]}, {added}{text[members[-1].end :]}"
    before = text[:closing].rstrip()  # so it goes after the comments that trail the last member
    if "\n" in (gap := text[len(before) : closing]):
        before += gap.partition("\n")[0]
    after = text[len(before) :]
    if not members and "\n" not in text[len(before) : closing]:
        after = f"\n{_indent_at(text, closing)}{after}"
    elif members and members[-1].comma is None:
        before = f"{before[: members[-1].end]},{before[members[-1].end :]}"
    elif members:
        added += ","
    return f"{before}\n{indent}{added}{after}"


def _without(text: str, members: list[_Member], member: _Member) -> str:
    before, after = text[: member.start], text[member.end :]
    if member.comma is not None:
        after = text[member.end : member.comma] + text[member.comma + 1 :]
    elif len(members) > 1 and (comma := members[-2].comma):
        before = before[:comma] + before[comma + 1 :]
    if before.rstrip()[-1] + after.lstrip()[0] in ("{}", "[]"):
        return before.rstrip() + after.lstrip()
    before = before.rstrip(" \t")
    return (before.removesuffix("\n") if after.startswith("\n") else before) + after


def _members(text: str, opening: int) -> tuple[list[_Member], int]:
    """The members of the object or list whose bracket is at `opening`, and where its closing bracket is."""
    members: list[_Member] = []
    own: list[re.Match[str]] = []  # the present member's tokens, without those nested in it
    depth = 0
    for token in _tokens(text, opening + 1):
        if token[0] in "]}":
            depth -= 1
        if depth < 0 or (depth == 0 and token[0] == ","):
            if own:
                name, first = (_name(own[0][0]), own[2]) if text[opening] == "{" else (len(members), own[0])
                comma = None if depth else token.start()
                members.append(_Member(name, own[0].start(), first.start(), own[-1].end(), comma))
            own = []
        elif depth == 0:
            own.append(token)
        if depth < 0:
            break
        if token[0] in "[{":
            depth += 1
    return members, token.start()


def _name(written: str) -> str:
    return str(json.loads(written)) if written.startswith('"') else written.strip("'")


def _tokens(text: str, start: int) -> Iterator[re.Match[str]]:
    return (token for token in _TOKEN.finditer(text, start) if not token["comment"])


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]
