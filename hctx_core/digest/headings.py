"""Which rows a row stands under. A quote brings them along, so that it cannot seem to belong elsewhere."""

import re

from hctx_core.digest.rows import Row

_SECTION = re.compile(
    r"(?:commit [0-9a-f]{7}|\+\+\+ |#{2,6} [^\s#]|##\[group\]|==> .* <==|\[\w+\]$"
    r"|([-=_⎯─*])\1{2,} ?\w.*\1{3}$|=== (?:RUN|CONT|NAME) )"
)
_SECTION_ENDS = ("##[endgroup]", "diff --git ", "--- ", "# ")
_NO_HEADING = re.compile(r"(?:Author|Commit)?Date: |##\[endgroup\]|[>\d ]+\||\W*$")
_NAMING_MEMBER = re.compile(r'(?i)"\w*(?:name|id|path|file|title|key|url)": ?["\d]')
_MEMBERS_SEARCHED = 12
_SECTION_REACH = 400  # rows; a line further below a section's title is quoted without it
_MOST_LEVELS = 3


class Headings:
    def __init__(self, rows: list[Row]) -> None:
        self._rows = rows
        self._parents: list[int | None] = []
        self._sections: list[int | None] = []
        open_rows: list[int] = []
        section = None
        for at, row in enumerate(rows):
            while open_rows and rows[open_rows[-1]].indent >= row.indent:
                open_rows.pop()
            self._parents.append(open_rows[-1] if open_rows else None)
            open_rows.append(at)
            opens_section = not row.indent and _SECTION.match(row.text[:300])
            if opens_section or row.text.startswith(_SECTION_ENDS):
                section = None
            self._sections.append(section)
            if opens_section:
                section = at

    def parent(self, at: int) -> int | None:
        return self._parents[at]

    def ends_section_of(self, at: int, later: int) -> bool:
        """Whether the later row opens a section of the same rank, as the rule around its title shows."""
        section, text = self._sections[at], self._rows[later].text
        return (
            section is not None
            and text[:3] == self._rows[section].text[:3]
            and bool(_SECTION.match(text[:300]))
        )

    def above(self, at: int) -> list[int]:
        """The rows to quote as this row's headings, the nearest first."""
        found: list[int] = []
        section, parent = self._sections[at], self._parents[at]
        while parent is not None and len(found) < _MOST_LEVELS:
            if self._rows[parent].text.endswith("{") and (name := self._name_of_record(parent)) is not None:
                found.append(name)
            elif not _NO_HEADING.match(self._rows[parent].text):
                found.append(parent)
            parent = self._parents[parent]
        if section is not None and at - section < _SECTION_REACH:
            found.append(section)
        return [heading for heading in dict.fromkeys(found) if heading != at]

    def _name_of_record(self, opening: int) -> int | None:
        """In JSON, a record opens with a bare brace, and one of its first members tells which it is."""
        if self._rows[opening].text != "{":
            return None
        members = []
        for at in range(opening + 1, min(opening + _MEMBERS_SEARCHED, len(self._rows))):
            if self._rows[at].indent <= self._rows[opening].indent:
                break
            members.append(at)
        named = (at for at in members if _NAMING_MEMBER.match(self._rows[at].text))
        return next(named, members[0] if members else None)
