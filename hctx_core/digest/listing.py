"""File listings and search hits: one line from each folder or file, before a second from any."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice

from hctx_core.digest.excerpt import Kind, Pick, in_order, mostly

_HIT = re.compile(
    r"((?:[A-Za-z]:)?[^\s:]{1,300}\.\w{1,8})(?::\d+:|-\d+-|:(?!\d))|\d+[:-](?!\d\d)|--$|  Line \d+: "
)
_NUMBERED_HIT = re.compile(r"((?:[A-Za-z]:)?[^\s:]{1,300}):(?=\d+:)")
_CONTEXT = re.compile(r"-\d+-")
_MOST_ENTRIES = 12
_SEARCHED = re.compile(r"(?i)grep|\brg\b|search|findstr|select-string")
_ENTRY = re.compile(r"^[-dl][-rwxsStT]{9}|[├└]──|^\s*(?:[MADR?]{1,2} +|- )?[\w.@~:\[\]()/\\-]+$")


def is_search(command: str) -> bool:
    return bool(_SEARCHED.search(command))


def _are_hits(lines: list[str], source: str) -> bool:
    return is_search(source) and sum(bool(_HIT.match(line)) for line in lines) > len(lines) / 2


def _spread(lines: list[str], group_of: Callable[[str], str]) -> Iterator[Pick]:
    """The first line of each group, then the second of each, and so on."""
    taken: Counter[str] = Counter()
    ranked = []
    for pick in in_order(lines):
        group = group_of(pick.text)
        ranked.append((taken[group], pick))
        taken[group] += 1
    return (pick for _, pick in sorted(ranked))


def _file_of(line: str) -> str:
    found = _HIT.match(line)
    return (found[1] or "") if found else ""


def _is_context(line: str) -> bool:
    """Whether it is a line beside a hit, which grep marks with a dash in place of the colon."""
    found = _HIT.match(line)
    return bool(found and found[0].endswith("-"))


def _hit_file(line: str) -> str:
    return "" if _is_context(line) else _file_of(line)


def _hits(lines: list[str]) -> Iterator[Pick]:
    yield from (pick for pick in _spread(lines, _file_of) if not _is_context(pick.text))


def _folder_of(line: str) -> str:
    return "" if " " in line.strip() else line.strip().replace("\\", "/").rstrip("/").rpartition("/")[0]


def _entries(lines: list[str]) -> Iterator[Pick]:
    for position, line in islice(_spread(lines, _folder_of), _MOST_ENTRIES):
        # Of a row of `ls -l`, the name is enough.
        yield Pick(position, line.split(None, 8)[-1] if re.match(r"[-dl][-rwxsStT]{9}", line) else line)


def _is_listing(lines: list[str], source: str) -> bool:
    return len(set(lines)) > 3 and mostly(_ENTRY, lines, 0.8)


def regrouped(lines: list[str]) -> str:
    """Search hits with nothing left out, but each file named once, as `rg --heading` prints them."""
    rows, current = [], ""
    for line in lines:
        found = _NUMBERED_HIT.match(line)
        file = found[1] if found else ""
        # The name in a line of context ends with a dash, which may also be part of a name.
        if current and line.startswith(current) and _CONTEXT.match(line, len(current)):
            file = current
        if file != current and line != "--":
            rows.append(f"{file}:" if file else "")
            current = file
        rows.append(f" {line[len(file) + 1 :]}" if file else line)
    return "\n".join(rows)


SEARCH_HITS = Kind(
    "search hits", _are_hits, _hits, is_document=True, place_of=_hit_file, counted_as="hits by file"
)
LISTING = Kind("listing", _is_listing, _entries, place_of=_folder_of, counted_as="entries by folder")
