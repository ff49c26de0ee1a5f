"""What each row is worth to someone who asks why the run failed, from 0 to 1.

A failure is worth more if it explains itself, and if it stands near an *ending*: a verdict or an exit status.
It is worth less if similar failures rank above it. The rows around it, its *block*, get a share of its worth.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from hctx_core.digest.patterns import LOCATION, pattern_of, shape_of, split
from hctx_core.digest.reading import Reading
from hctx_core.digest.signs import FAILURES, Sign, claims_success, is_frame


class Worth(NamedTuple):
    value: float
    needs: int | None = None  # quote the row only under this failure, or it would seem to belong to another


class _Fading(NamedTuple):
    first: float  # the share of a failure's worth that the row next to it gets
    step: float  # what is left of that with each further row


# The worth of a failure that says what is wrong, of one that only names a test, and of a warning.
_EXPLAINED, _NAMED, _WARNING = 1.0, 0.7, 0.25
# The worth of a verdict, of an exit status, and of the output's last row.
_VERDICT, _EXIT, _END = 0.8, 0.55, 0.45
_MOST_ENDINGS = 6  # verdicts, and as many exit statuses
_BARE_ENDING = 100  # characters; a longer ending says more than the status

# A failure's nearness to an ending falls from 1 towards _FAR, and is half-way there after _HALF_WAY rows.
_FAR, _HALF_WAY = 0.2, 60
_ROUTINE_ROW = 0.05  # in that distance, a routine row counts as this much of a row
_FIRST_ERROR = 0.7  # the least nearness of the first error, since later ones often follow from it
_HALF_RANK = 14  # the failure of this rank has half its worth, so that the first ones get whole blocks
_GRADES = 5  # worths are rounded to this many grades; within a grade, the earlier failure comes first
_FLOOD = 12  # if more failures than this have one pattern, only the first is quoted
_FLOOD_OF_VALUES = 4  # or this many, if they show expected and actual values
_MOST_OF_A_SHAPE = 6  # errors that differ only in a name
_MOST_FAILURES, _MOST_WARNINGS = 120, 5

# For the rows after a failure, before it and before an ending; then for values and the project's own frames.
_AFTER, _BEFORE, _BEFORE_ENDING = _Fading(0.6, 0.87), _Fading(0.55, 0.7), _Fading(0.75, 0.9)
_VALUES, _OWN_FRAMES = _Fading(0.95, 0.95), _Fading(0.65, 0.5)
_ROUTINE = 0.2  # the part of its share that a routine row in a block keeps
_BLOCK_ROWS = 30  # on each side of a failure, at most

_VALUE = re.compile(
    r"(?:[#E>] +)?(?i:expected|received|actual|want|got|left|right|but was|caused by|reason|期望|实际|预期)\b"
    r"|E {2,}\S|>(?: {3,}| +\d+ \|) ?\S|.{0,200}\b(?:got|want|expected) "
)
_CHANGE = re.compile(r"[-+](?![-+]| *(?i:expected|received|actual)\b) *\S")
_CHANGES_APART = 12  # rows; a "-" line with no "+" line this near is an item of a list, not a diff
_LIBRARY = re.compile(
    r"node_modules|node:|site-packages|/lib/python|<frozen|/rustc/|/gems/|/go/src/|/usr/(?:lib|include)"
    r"|<anonymous>\)?$|\bat (?:java|jdk|sun|org\.(?:junit|apache|gradle|springframework)|System|Microsoft)\."
)
_IN_A_TEST = re.compile(r" in test_\w+$")  # a test's frame counts, even under site-packages
_SAYS_SOMETHING = re.compile(r"[^\W\d_]|\d.*\w|^\d+$|^[-+] *\d")  # unlike a rule, or a row of carets


def worth_by_row(reading: Reading) -> dict[int, Worth]:
    weights = sorted([*_failures(reading), *_endings(reading)], key=lambda pair: -pair[1])
    worth = {at: Worth(weight) for at, weight in reversed(weights)}
    seen: dict[str, int] = {}
    for at, weight in weights:
        for near, share in _block(reading, at):
            text = reading.rows[near].text
            # A line of code or advice that stands in every block is quoted once. Values are quoted each time.
            is_news = seen.setdefault(text, near) == near or _is_value(reading, near)
            if is_news and (near not in worth or worth[near].value < weight * share):
                owner = _failure_above(reading, near) if near < at - 1 else None
                worth[near] = Worth(weight * share, at if owner is None else owner)
    return worth


def without_false_success(reading: Reading, rows: list[tuple[int, Worth]]) -> list[tuple[int, Worth]]:
    """A test that goes on after a failed check may still log "completed successfully", before its verdict.

    An exit code is no such verdict: a script that fails may truly have made its backup, or rolled back.
    """
    fails_at = max(reading.having(Sign.FAILED_TOTAL), default=0)
    return [
        (at, worth)
        for at, worth in rows
        if at >= fails_at or not claims_success(reading.rows[at].text) or _is_value(reading, at)
    ]


def alike(reading: Reading, *signs: Sign) -> list[list[int]]:
    """The rows with these signs, in groups of one pattern."""
    return split(reading.having(*signs), lambda at: pattern_of(reading.rows[at].text))


def counted_together(reading: Reading) -> list[list[int]]:
    """The groups for "N more like line X": failures of one pattern, or of one shape if there are many."""
    shapes = split(reading.having(*FAILURES), lambda at: shape_of(pattern_of(reading.rows[at].text)))
    return alike(reading, *FAILURES) + [group for group in shapes if len(group) > _FLOOD]


def _failures(reading: Reading) -> list[tuple[int, float]]:
    """The rows of failures and warnings, each with its worth, best first."""
    nearness = _nearness(reading)
    if (errors := reading.having(Sign.ERROR)) and not any(reading.having(Sign.EXIT)):
        nearness[errors[0]] = max(nearness[errors[0]], _FIRST_ERROR)
    nearest = max((nearness[at] for at in reading.having(*FAILURES)), default=1)
    by_sort: dict[float, dict[int, float]] = {_EXPLAINED: {}, _NAMED: {}, _WARNING: {}}
    for group in alike(reading, *FAILURES, Sign.WARNING):
        distinct: dict[str, int] = {}
        for at in _best_first({at: nearness[at] for at in group}):
            distinct.setdefault(reading.rows[at].text, at)
        of_a_flood = _FLOOD_OF_VALUES if _is_value(reading, group[0]) else 1
        for at in list(distinct.values())[: of_a_flood if len(distinct) > _FLOOD else None]:
            by_sort[_base_worth(reading, at)][at] = min(nearness[at] / nearest, 1)
    by_sort[_WARNING] = {at: by_sort[_WARNING][at] for at in _best_first(by_sort[_WARNING])[:_MOST_WARNINGS]}
    # Each sort is ranked by itself, so that a few long explanations leave room for the names of the others.
    ranked = [
        (at, base * weight) for base, found in by_sort.items() for at, weight in _ranked(reading, found)
    ]
    ranked.sort(key=lambda pair: -pair[1])
    if ranked and reading.signs[ranked[0][0]] in FAILURES:
        ranked[0] = ranked[0][0], 1.0  # before any verdict, however far from it
    return ranked[:_MOST_FAILURES]


def _base_worth(reading: Reading, at: int) -> float:
    if reading.signs[at] == Sign.WARNING:
        return _WARNING
    if reading.signs[at] == Sign.ERROR or any(share == _VALUES.first for _, share in _block(reading, at)):
        return _EXPLAINED
    return _NAMED


def _ranked(reading: Reading, nearness: dict[int, float]) -> list[tuple[int, float]]:
    """Lowers each failure's weight by how many of its shape, and how many in all, rank above it."""
    weights = {}
    shapes: Counter[str] = Counter()
    for at in _best_first(nearness):
        shape = shape_of(pattern_of(reading.rows[at].text))
        if shapes[shape] < _MOST_OF_A_SHAPE or reading.signs[at] == Sign.FAILED_CASE:
            weights[at] = nearness[at] / (1 + min(shapes[shape], _MOST_OF_A_SHAPE) / 3)
        shapes[shape] += 1
    return [(at, weights[at] / (1 + rank / _HALF_RANK)) for rank, at in enumerate(_best_first(weights))]


def _best_first(weights: dict[int, float]) -> list[int]:
    return sorted(weights, key=lambda at: (-math.ceil(weights[at] * _GRADES), at))


def _nearness(reading: Reading) -> list[float]:
    """How near each row is to an ending, from `_FAR` to 1.

    The last ending counts most, since an earlier one may be that of one process among many.
    """
    endings = reading.having(Sign.FAILED_TOTAL, Sign.EXIT)
    if not any(endings):
        return [1.0] * len(reading.rows)
    nearness = [_FAR + (1 - _FAR) / 2] * len(reading.rows)  # for what follows the last ending
    to_next = to_last = gap = 0.0
    for at in reversed(range(endings[-1])):
        if reading.signs[at] > Sign.WARNING:
            # A failure's own block adds little to its distance from the next one.
            rows_between = gap - min(gap, _BLOCK_ROWS) * 0.9
            to_next = 0 if reading.signs[at] >= Sign.FAILED_TOTAL else to_next + rows_between
            to_last, gap = to_last + rows_between, 0
        else:
            gap += _ROUTINE_ROW if reading.routine[at] else 1
        rows_away = min(to_last, to_next + _HALF_WAY / 2) + gap
        nearness[at] = _FAR + (1 - _FAR) / (1 + rows_away / _HALF_WAY)
    return nearness


def _endings(reading: Reading) -> Iterator[tuple[int, float]]:
    """The last verdicts and exit statuses. Also the last row, unless it may be cleanup after an exit."""
    for sign, weight in ((Sign.FAILED_TOTAL, _VERDICT), (Sign.EXIT, _EXIT)):
        distinct = {reading.rows[at].text: at for at in reading.having(sign)}
        for rank, at in enumerate(sorted(distinct.values(), reverse=True)[:_MOST_ENDINGS]):
            says_more = len(reading.rows[at].text) > _BARE_ENDING  # such as the command that failed
            yield at, (_VERDICT if says_more else weight) / (1 + rank / 2)
    if reading.rows and not reading.is_document and not any(reading.having(Sign.EXIT)):
        yield len(reading.rows) - 1, _END


def _failure_above(reading: Reading, row: int) -> int | None:
    """The failure in whose block the row stands."""
    for at in range(row - 1, max(row - _BLOCK_ROWS, -1), -1):
        if reading.signs[at] in FAILURES:
            return at
        if reading.passing[at] or reading.signs[at] >= Sign.FAILED_TOTAL:
            break
    return None


def _block(reading: Reading, at: int) -> Iterator[tuple[int, float]]:
    """The rows around a failure, each with its share."""
    sign = reading.signs[at]
    before = range(at - 1, max(at - _BLOCK_ROWS, -1), -1)
    after = range(at + 1, min(at + _BLOCK_ROWS, len(reading.rows)))
    if reading.is_document:  # what is not indented under the failure is the document again
        indented = sum(1 for _ in takewhile(lambda near: reading.rows[near].indent, after))
        yield from _side(reading, after[: indented if sign else 0], _AFTER)
    elif sign in FAILURES:
        yield from _side(reading, before, _BEFORE)
        yield from _side(reading, after, _AFTER)
    elif sign != Sign.WARNING:
        yield from _side(reading, before, _BEFORE_ENDING)
        yield from _side(reading, after[: 3 if sign == Sign.FAILED_TOTAL else 0], _BEFORE)


def _side(reading: Reading, side: range, fading: _Fading) -> Iterator[tuple[int, float]]:
    """The rows on one side of a failure, up to a passing test or the next failure.

    The rows before an ending go on past failures.
    """
    share, value_share, frame_share = fading.first, _VALUES.first, _OWN_FRAMES.first
    for distance, at in enumerate(side):
        text, sign = reading.rows[at].text[:300], reading.signs[at]
        if reading.passing[at] or (sign > Sign.WARNING and fading != _BEFORE_ENDING):
            return
        if side.step > 0 and reading.headings.ends_section_of(side.start - 1, at):
            return
        if sign in FAILURES:
            share /= 2  # it has a block of its own
        if sign in FAILURES or not _SAYS_SOMETHING.search(text):
            continue
        if is_frame(text):
            if not _LIBRARY.search(text) or _IN_A_TEST.search(text):
                yield at, frame_share
                frame_share *= _OWN_FRAMES.step
            elif distance < 2:
                yield at, share / 2  # where it happened, though not in the project's code
            continue
        is_value = _is_value(reading, at) and (side.step > 0 or distance < 3)
        is_message = distance < 2 and LOCATION.match(text) and not sign  # as `go test` prints them
        if fading != _BEFORE_ENDING and (is_value or is_message):
            yield at, value_share
            value_share *= _VALUES.step
        elif not reading.routine[at]:
            yield at, share
        elif not sign:
            is_attached = side.step < 0 or reading.rows[at].indent > reading.rows[at - 1].indent
            yield at, share if distance == 0 and is_attached else share * _ROUTINE
        share *= fading.step


def _is_value(reading: Reading, at: int) -> bool:
    """Whether the row gives an expected or actual value: in words, in a diff, or under such a label."""
    text = reading.rows[at].text[:300]
    if _CHANGE.match(text):
        near = reading.rows[max(at - _CHANGES_APART, 0) : at + _CHANGES_APART + 1]
        return {"+", "-"} <= {row.text[0] for row in near}
    parent = reading.headings.parent(at)
    label = "" if parent is None else reading.rows[parent].text
    return bool(_VALUE.match(text) or (label.endswith(":") and len(label) < 20 and _VALUE.match(label)))
