"""One output, with what is known about each of its rows. Each fact is worked out when it is first needed."""

from bisect import bisect_left
from collections import Counter
from functools import cached_property

from hctx_core.digest.headings import Headings
from hctx_core.digest.patterns import shape_of
from hctx_core.digest.rows import Row
from hctx_core.digest.signs import Sign, is_ci_mark, is_complaint, is_passing, is_total, sign_of

_LAST_ROWS = 400  # in which a verdict is looked for
_ROUTINE = 10  # this many rows of one shape make each of them routine


class Reading:
    def __init__(self, rows: list[Row], is_document: bool) -> None:
        self.rows, self.is_document = rows, is_document
        self.end = len(rows)  # where the run ends, and a CI service's cleanup begins
        if is_document:
            self.signs = [_sign_in_document(row) for row in rows]
            return
        self.signs = [sign_of(row.text) for row in rows]
        for at, row in enumerate(rows[1:]):
            # Linters in the style of rustc need no word for an error: they point at its place.
            if row.text.startswith("--> ") and rows[at].text[0].isupper():
                self.signs[at] = Sign.ERROR
            # pytest starts every line of one error with "E". Only the first counts as a failure.
            if row.text.startswith("E  ") and rows[at].text.partition(" ")[0] == "E":
                self.signs[at + 1] = Sign.NONE
        # After its last mark of an error, a CI service cleans up. Exit codes there are not the run's.
        exits = self.having(Sign.EXIT)
        if marks := [at for at in exits if is_ci_mark(rows[at].text)]:
            self.end = marks[-1] + 1
            for at in exits[exits.index(marks[-1]) + 1 :]:
                self.signs[at] = Sign.WARNING

    def having(self, *signs: Sign) -> list[int]:
        return [at for at, sign in enumerate(self.signs) if sign in signs]

    def rows_of_line(self, position: int) -> list[int]:
        first, end = (
            bisect_left(self.rows, at, key=lambda row: row.position) for at in (position, position + 1)
        )
        return list(range(first, end))

    @cached_property
    def shows_failure(self) -> bool:
        return max(self.signs, default=Sign.NONE) > Sign.WARNING

    @cached_property
    def headings(self) -> Headings:
        return Headings(self.rows)

    @cached_property
    def passing(self) -> list[bool]:
        return [is_passing(row.text) for row in self.rows]

    @cached_property
    def totals(self) -> list[int]:
        """The rows near the end that sum up a run."""
        return [at for at in range(len(self.rows))[-_LAST_ROWS:] if is_total(self.rows[at].text)]

    @cached_property
    def routine(self) -> list[bool]:
        """Whether each row is a passing test, or one of many of its shape."""
        shapes = [
            "" if passes else shape_of(row.text) for row, passes in zip(self.rows, self.passing, strict=True)
        ]
        counts = Counter(shapes)
        return [not shape or counts[shape] >= _ROUTINE for shape in shapes]


def _sign_in_document(row: Row) -> Sign:
    return sign_of(row.text) if not row.indent and is_complaint(row.text) else Sign.NONE
