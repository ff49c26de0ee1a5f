"""Diffs: the commits and files in them, then where each file changes, then the changes."""

import re
from collections.abc import Iterator

from hctx_core.digest.excerpt import Kind, Pick, matching

_HUNK = re.compile(r"@@+ -\d")
_HEADING = re.compile(r"commit [0-9a-f]{7}|(?:new|deleted) file|rename to |Binary files |\*\*\* \w+ File: ")
_FILE = re.compile(r"\+\+\+ (?!/dev/null)")
_CHANGE = re.compile(r"[+-](?![+-]{2} )\s*\S")


def _matches(lines: list[str], source: str) -> bool:
    return any(
        _HUNK.match(line) or line.startswith(("diff --git ", "*** Begin Patch")) for line in lines[:40]
    )


def _picks(lines: list[str]) -> Iterator[Pick]:
    yield from matching(_FILE, lines)
    for position, line in enumerate(lines[1:]):
        if line.startswith("+++ /dev/null"):
            yield Pick(position, lines[position])
    for pattern in (_HEADING, _HUNK, _CHANGE):
        yield from matching(pattern, lines)


DIFF = Kind("diff", _matches, _picks)
