"""Where a text's sections start: Markdown by heading, code by definition, JSON by key path.

An outline is fed the text piece by piece, and remembers where it is between pieces.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

SEPARATOR = " > "

_CODE_FILE = re.compile(
    r"\.(?:py|pyi|[cm]?[jt]sx?|go|rs|java|kt|scala|swift|c|h|cc|cpp|hpp|cs|rb|php|pl|pm|r|exs?|lua|dart|vue"
    r"|svelte|sh|bash|zsh|ps1|sql|css|scss|toml|ya?ml|ini|tf|proto)$",
    re.IGNORECASE,
)
_MARKDOWN_FILE = re.compile(r"\.(?:md|mdx|markdown)$", re.IGNORECASE)
_JSON_START = re.compile(rb'\s*(?:\[\s*)*\{\s*"|\s*\[\s*"')
_JSON_LINES = re.compile(rb"\s*\{[^\n]*\}\r?\n\{")
# These start with a line break, not with ^, which lets the regex engine skip from line to line.
_MARKDOWN_LINE = re.compile(rb"\n(?:(#{1,6})[ \t]+([^\n]*)|[ \t]*(```+|~~~+)([^\n]*))")
_DEFINITION = re.compile(
    rb"\n(?: *+\d++(?:\t|\xe2\x86\x92))?"  # a client's line numbers
    rb"([ \t]{0,8}+)(?:"
    rb"(?:(?:export|default|pub(?:\(\w+\))?|public|private|protected|static|final|abstract|async) ){0,4}"
    rb"(?:def|defp|defmodule|class|function\*?|func(?: \([^)\n]{0,80}\))?|fn|fun|sub|impl|struct|enum|trait"
    rb"|interface|module|type) ([\w.$]++)"
    rb"(?= ?[(<{:=\[]|\r?\n| (?:struct|interface|extends|implements|for|do)\b)"
    rb"|(?<![ \t])(?:export )?const ([\w$]++) = (?:async )?(?:\(|function)"
    # Methods and C functions have no keyword: a name, its parameters and an opening brace.
    rb"|(?!(?:if|for|while|switch|catch|else|return|function|using|lock|foreach|match|try)\b)"
    rb"(?:[\w<>\[\],*&:]++ ){0,5}+\*?([\w$:]++)\([^()\n;]*+\)[^\n;(){=]{0,60}+(?:\r?\n[ \t]*)?\{\r?(?=\n))"
)
_LEAD_IN = re.compile(rb"[ \t]*(?:@|#|//|/\*|\*)")
_JSON_TOKEN = re.compile(rb'"((?:[^"\\]++|\\.)*+)"(\s*+:)?|[\[\]{},]')
_JSON_FLAT = rb'[^"\[\]{}]++|"(?:[^"\\]++|\\.)*+"'
# An object or array that nests up to three deep.
_JSON_VALUE = re.compile(rb"[\[{](?:%s|[\[{](?:%s|[\[{](?:%s)*+[\]}])*+[\]}])*+[\]}]" % ((_JSON_FLAT,) * 3))


class Mark(NamedTuple):
    offset: int
    heading: str
    is_code: bool = False
    opens_section: bool = True  # otherwise just a good place to cut


class Outline:
    """Logs and plain text have no sections."""

    smallest_section = 0  # a shorter one joins the next
    is_code = False

    def marks(self, piece: bytes) -> Iterator[Mark]:
        return iter(())


class _Nested(Outline):
    def __init__(self) -> None:
        self._open: list[tuple[int, str]] = []

    def _enter(self, depth: int, name: bytes) -> None:
        self._open = [entry for entry in self._open if entry[0] < depth]
        self._open.append((depth, name[:120].decode(errors="ignore").strip("# \t\r")))

    def _path(self) -> str:
        return SEPARATOR.join(name for _, name in self._open[-3:])


class Markdown(_Nested):
    smallest_section = 60
    _fence = b""

    def marks(self, piece: bytes) -> Iterator[Mark]:
        for line in _MARKDOWN_LINE.finditer(b"\n" + piece):
            level, name, fence, after_fence = line.groups()
            if self._fence:
                if fence and fence.startswith(self._fence) and not after_fence.strip():
                    self._fence = b""
                    yield Mark(min(line.end(), len(piece)), self._path(), opens_section=False)
            elif level:
                self._enter(len(level), name)
                yield Mark(line.start(), self._path())
            elif b"`" not in after_fence:
                self._fence = fence
                yield Mark(line.start(), self._path(), is_code=True, opens_section=False)


class Code(_Nested):
    smallest_section = 200
    is_code = True

    def marks(self, piece: bytes) -> Iterator[Mark]:
        floor = 0
        for line in _DEFINITION.finditer(b"\n" + piece):
            self._enter(len(line[1]), line[2] or line[3] or line[4])
            start = line.start()
            # Comments and decorators belong to the definition below them.
            while start > floor and _LEAD_IN.match(piece, above := piece.rfind(b"\n", 0, start - 1) + 1):
                start = above
            floor = line.end()
            yield Mark(start, self._path(), is_code=True)


class Json(Outline):
    is_code = True
    _SPACING = 500

    def __init__(self) -> None:
        self._path: list[bytes | int] = []  # a key for each open object, a position for each open array

    def marks(self, piece: bytes) -> Iterator[Mark]:
        path, last, last_depth = self._path, 0, len(piece)
        position = 0
        while token := _JSON_TOKEN.search(piece, position):
            sign, position = token[0], token.end()
            if sign in b"[{" and (
                small := _JSON_VALUE.match(piece, token.start(), position + 2 * self._SPACING)
            ):
                position = small.end()  # never cut, so not worth following
            elif sign in b"[{":
                path.append(0 if sign == b"[" else b"")
            elif not path:
                continue
            elif token[2]:
                path[-1] = token[1][:60]
            elif sign in b"]}":
                path.pop()
            elif sign == b",":
                if isinstance(path[-1], int):
                    path[-1] += 1
                # Prefer a cut between whole records: go deeper only when none has come for long.
                if token.end() - last > self._SPACING * (1 if len(path) <= last_depth else 3):
                    last, last_depth = token.end(), len(path)
                    end = last + piece.startswith((b"\n", b"\r\n"), last) + piece.startswith(b"\r\n", last)
                    yield Mark(end, self._spelled(), is_code=True)
                last_depth = min(last_depth, len(path))

    def _spelled(self) -> str:
        steps = self._path if isinstance(self._path[-1], int) else self._path[:-1]
        return "".join(
            f"[{step}]" if isinstance(step, int) else "." + step.decode(errors="ignore")
            for step in steps[-8:]
        ).lstrip(".")


def outline_for(title: str, start: bytes) -> Outline:
    """Goes by the file's name where the title is one, and otherwise by how the text starts."""
    if _MARKDOWN_FILE.search(title):
        return Markdown()
    if _JSON_START.match(start):
        return Outline() if _JSON_LINES.match(start) else Json()
    if _CODE_FILE.search(title) and " " not in title.rpartition("/")[2]:
        return Code()
    sample = b"\n" + start[:20_000]
    markup = _MARKDOWN_LINE.findall(sample)
    fenced = any(fence for _, _, fence, _ in markup)
    if not fenced and len(_DEFINITION.findall(sample)) > len(sample) // 5000:
        return Code()
    return Markdown() if markup else Outline()
