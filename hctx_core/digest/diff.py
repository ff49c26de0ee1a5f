"""Diffs and lists of commits: the commits and files, then where each file changes, then the changes."""

import re
from collections.abc import Iterator

from hctx_core.digest.excerpt import Kind, Pick, in_order, matching, mostly

_HUNK = re.compile(r"@@+ -\d")
_COMMIT = re.compile(r"commit [0-9a-f]{7}")
_ONE_LINE_COMMIT = re.compile(r"^[*|/\\ ]*(?=\d*[a-f])[0-9a-f]{7,40} \S")
_HEADING = re.compile(r"(?:new|deleted) file|rename to |Binary files |\*\*\* \w+ File: ")
_FILE = re.compile(r"\+\+\+ (?!/dev/null)")
_CHANGE = re.compile(r"[+-](?![+-]{2} )\s*\S")


def _matches(lines: list[str], source: str) -> bool:
    return any(
        _HUNK.match(line) or line.startswith(("diff --git ", "*** Begin Patch")) for line in lines[:40]
    )


def _picks(lines: list[str]) -> Iterator[Pick]:
    yield from _subjects(lines)
    yield from matching(_FILE, lines)
    for position, line in enumerate(lines[1:]):
        if line.startswith("+++ /dev/null"):  # a deleted file is named only in the line before
            yield Pick(position, lines[position])
    for pattern in (_HEADING, _HUNK, _CHANGE):
        yield from matching(pattern, lines)


def _subjects(lines: list[str]) -> Iterator[Pick]:
    """The subject of each commit: the first indented line after its hash."""
    awaited = False
    for pick in in_order(lines):
        if awaited and pick.text.startswith("    "):
            yield pick
        awaited = bool(_COMMIT.match(pick.text)) or (awaited and not pick.text.startswith("    "))


def _are_commits(lines: list[str], source: str) -> bool:
    return bool(lines and _COMMIT.match(lines[0])) or mostly(_ONE_LINE_COMMIT, lines, 0.8)


def _commits(lines: list[str]) -> Iterator[Pick]:
    yield from _subjects(lines)
    yield from matching(_ONE_LINE_COMMIT, lines)


DIFF = Kind("diff", _matches, _picks, is_document=True)
COMMITS = Kind("commits", _are_commits, _commits, is_document=True)
