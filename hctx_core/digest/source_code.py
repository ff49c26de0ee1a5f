"""Source code: what it defines."""

import re
from collections.abc import Iterator

from hctx_core.digest.excerpt import Kind, Pick, in_order, mostly, ungutter

_SUFFIX = re.compile(
    r"[^\n|;&]*\.(?:pyi?|[cm]?[jt]sx?|go|rs|java|kts?|scala|swift|[ch](?:pp|xx)?|cc|cs|rb|php|lua|dart|exs?|zig"
    r"|vue|svelte|sql|s?css)['\"]?"
)
_MODIFIERS = (
    r"(?:(?:export|default|declare|pub(?:\(\w+\))?|public|private|protected|internal|static|final|abstract"
    r"|async|override|unsafe|open|data|sealed|readonly|get|set) )*"
)
_DEFINITION = re.compile(
    rf"[ \t]{{0,8}}{_MODIFIERS}(?:def|defp|defmodule|class|function\*?|fn|fun|interface|enum|struct|trait"
    r"|impl|module|namespace|object|record|func(?: \([^)]{0,80}\))?) \w+"
    rf"|{_MODIFIERS}(?:const|let|var|val|type|#define) \w+"
    r"|[A-Z][A-Z_0-9]{2,}(?=(?:: [^=]{1,80})? = )"
    # A method or a C function: a name and its parameters, then the brace that opens its body.
    rf"|[ \t]{{0,4}}(?!if |for |switch |else |return ){_MODIFIERS}(?:[\w<>\[\],*&:?]{{1,60}} ){{0,2}}\*?"
    r"(?!(?:if|for|while|switch|catch|return|function|func)\b)\w+"
    r"(?=\([^()\"']{0,200}\)[^(){};]{0,80}\{$)"
)
_CODE = re.compile(
    r"[{};]$|^\s*(?:import|from|def|class|func|return|const|if|for|use|package|#include) |^\s*//"
)


def _definitions(lines: list[str]) -> Iterator[Pick]:
    for position, line in enumerate(lines):
        if _DEFINITION.match(ungutter(line[:400])):
            yield Pick(position, line.rstrip(" {:"))


def _matches(lines: list[str], source: str) -> bool:
    return mostly(_CODE, lines, 0.08 if _SUFFIX.fullmatch(source[-300:]) else 0.3)


def _picks(lines: list[str]) -> Iterator[Pick]:
    def nested(pick: Pick) -> bool:
        return ungutter(pick.text)[:1].isspace()

    outline = sorted(_definitions(lines), key=nested)
    yield from outline or in_order(lines)


SOURCE_CODE = Kind("source code", _matches, _picks, is_document=True)
