"""Where a text's sections start: Markdown by heading, code by definition, JSON by key path.

An outline is fed the text piece by piece, and remembers where it is between pieces.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from hctx_core.definitions import definitions_in, has_grammar

SEPARATOR = " > "

# Code that we have no grammar for is cut by lines.
_OTHER_CODE_FILE = re.compile(
    r"\.(?:kt|scala|swift|pl|pm|r|exs?|lua|dart|vue|svelte|ps1|sql|css|scss|toml|ya?ml|ini|tf|proto)$",
    re.IGNORECASE,
)
_MARKDOWN_FILE = re.compile(r"\.(?:md|mdx|markdown)$", re.IGNORECASE)
_JSON_START = re.compile(rb'\s*(?:\[\s*)*\{\s*"|\s*\[\s*"')
_JSON_LINES = re.compile(rb"\s*\{[^\n]*\}\r?\n\{")
# It starts with a line break, not with ^, which lets the regex engine skip from line to line.
_MARKDOWN_LINE = re.compile(
    rb"\n(?: *+\d++(?:\t|\xe2\x86\x92))?(?:(#{1,6})[ \t]+([^\n]*)|[ \t]*(```+|~~~+)([^\n]*))"
)
# A single # with text right below it may just as well start a comment.
_SURELY_MARKDOWN = re.compile(rb"(?m)^(?:#{2,6} |# .*\n\r?\n|[ \t]*(?:```|~~~))")
_LINE_NUMBER = re.compile(rb"(?m)^ *\d+(?:\t|\xe2\x86\x92|: ?|\| ?)")  # that a client put there
# A call whose output is a file's own text, not lines found in it or what running it printed.
_PRINTS_FILE = re.compile(
    r"(?i)(?!.*\b(?:grep|rg)\b).*\b(?:read\w*|view|write\w*|cat|sed|head|tail|nl|type|get-content) "
)
_FILE_NAME = re.compile(r"[^\s\"'=]+\.[A-Za-z]\w*(?![^\s\"'])")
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


class Markdown(Outline):
    smallest_section = 60

    def __init__(self) -> None:
        self._open: list[tuple[int, str]] = []
        self._fence = b""

    def _enter(self, depth: int, name: bytes) -> None:
        self._open = [entry for entry in self._open if entry[0] < depth]
        self._open.append((depth, name[:120].decode(errors="ignore").strip("# \t\r")))

    def _path(self) -> str:
        return SEPARATOR.join(name for _, name in self._open[-3:])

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


class Code(Outline):
    smallest_section = 200
    is_code = True

    def __init__(self, path: str) -> None:
        self._path = path

    def marks(self, piece: bytes) -> Iterator[Mark]:
        lines = piece.split(b"\n")
        is_numbered = sum(bool(_LINE_NUMBER.match(line)) for line in lines[:20]) > len(lines[:20]) / 2
        code = _LINE_NUMBER.sub(b"", piece) if is_numbered else piece
        bare = code.split(b"\n") if is_numbered else lines
        in_piece = _line_starts(lines)
        in_code = _line_starts(bare) if is_numbered else in_piece
        headings: dict[int, str] = {}  # by the line where each begins
        for found in definitions_in(code, self._path):
            if found.kind == "value":
                continue
            first, after = bisect_right(in_code, found.start) - 1, bisect_right(in_code, found.end - 1)
            # Comments and decorators belong to the definition below them.
            while first > 0 and first not in headings and _LEAD_IN.match(bare[first - 1]):
                first -= 1
            while after < len(bare) and not bare[after].strip():
                after += 1
            headings[first] = SEPARATOR.join([*found.parents, found.name][-3:])
            headings.setdefault(after, SEPARATOR.join(found.parents[-3:]))
        for line in sorted(headings):
            if in_piece[line] < len(piece):
                yield Mark(in_piece[line], headings[line], is_code=True)


def _line_starts(lines: list[bytes]) -> list[int]:
    return list(accumulate((len(line) + 1 for line in lines), initial=0))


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
    """Goes by the file's name where the title tells one, and otherwise by how the text starts."""
    path = _file_behind(title)
    if _MARKDOWN_FILE.search(path):
        return Markdown()
    if _JSON_START.match(start):
        return Outline() if _JSON_LINES.match(start) else Json()
    if has_grammar(path) or _OTHER_CODE_FILE.search(path):
        return Code(path)
    return Markdown() if _SURELY_MARKDOWN.search(start[:20_000]) else Outline()


def _file_behind(title: str) -> str:
    """The title is a file's name, or a call that may have printed one file."""
    names = set(_FILE_NAME.findall(title))
    if len(names) == 1 and (_PRINTS_FILE.match(title) or " " not in title or _MARKDOWN_FILE.search(title)):
        return str(names.pop())
    return ""
