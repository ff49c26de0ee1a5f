"""The order in which a digest spends its budget."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

from hctx_core.digest import failures, overview
from hctx_core.digest.excerpt import Kind, Pick
from hctx_core.digest.failures import Worth
from hctx_core.digest.reading import Reading
from hctx_core.digest.rows import rows_of
from hctx_core.digest.sampling import Sample
from hctx_core.digest.selection import ROOMY, Selection
from hctx_core.digest.signs import Sign

# The largest budgets, in characters, for a run that passed and for any other output with no failure.
_WHERE_ALL_PASSED, _WITHOUT_FAILURE = ROOMY, 2000
_LEAST_WORTH = 0.12
_BESIDE_FAILURES = 0.3  # in a failed run, a row of the overview keeps this share of its worth
_MOST_MISSES = 4  # after more rows than this did not fit, we stop looking for one that does


def reading_of(lines: list[Pick], kind: Kind) -> Reading:
    return Reading(rows_of(lines), kind.is_document)


def choose(sample: Sample, kind: Kind, budget: int, failed: bool, wanted: Sequence[Pick]) -> Selection:
    reading = reading_of(sample.lines, kind)
    failed = failed or reading.shows_failure
    passed = not failed and not kind.is_document and bool(overview.verdicts(reading))
    if not failed and not wanted:
        budget = min(budget, _WHERE_ALL_PASSED if passed else _WITHOUT_FAILURE)
    selection = Selection(reading, budget)
    best_first, groups = _weighed(reading, kind, failed)
    best_first = failures.without_false_success(reading, best_first)
    if len(sample.lines) == sample.total and budget >= ROOMY:  # the counts of a sample would be wrong
        selection.count_the_rest_of(groups)
        if failed or not (passed or wanted):
            _add_tally(selection, reading, kind)
    if wanted:
        # The worst failures get up to half of the budget, and the answer to the query gets the rest.
        _add_rows(selection, best_first if failed else [], leaving=budget // 2)
        _add_picks(selection, reading, wanted, leaving=0, are_answers=True)
        if not failed:
            selection.room = min(selection.room, budget // 8)
    _add_rows(selection, best_first, leaving=0)
    if kind.is_document or not failed:
        outline = kind.picks([line.text for line in sample.lines])
        lines = (Pick(sample.lines[at].position, text) for at, text in outline)
        _add_picks(selection, reading, lines, leaving=max(budget - _WITHOUT_FAILURE, 0))
    return selection


def _weighed(reading: Reading, kind: Kind, failed: bool) -> tuple[list[tuple[int, Worth]], list[list[int]]]:
    """The rows worth quoting, best first, and the groups of similar rows that a quoted one stands for."""
    worth = failures.worth_by_row(reading) if failed else {}
    counted = failures.counted_together(reading)
    if not kind.is_document:
        groups = overview.groups_of(reading)
        warnings = [] if failed else failures.alike(reading, Sign.WARNING)
        odd = set(chain.from_iterable(groups.odd))
        warnings = [group for group in warnings if group[0] not in odd]
        others = overview.worth_by_row(reading, groups, warnings)
        for at, value in others.items():
            value *= _BESIDE_FAILURES if failed else 1
            if at not in worth or worth[at].value < value:
                worth[at] = Worth(value)
        counted += [group for group in chain(*groups, warnings) if group[0] in others]
    worthy = [(at, each) for at, each in worth.items() if each.value >= _LEAST_WORTH]
    return sorted(worthy, key=lambda row: (-row[1].value, row[0])), counted


def _add_tally(selection: Selection, reading: Reading, kind: Kind) -> None:
    if len(files := overview.troubled_files(reading)) > 1:
        selection.add_tally("errors and warnings by file", files)
    elif kind.place_of:
        places = Counter(filter(None, (kind.place_of(row.text) for row in reading.rows)))
        selection.add_tally(kind.counted_as, places)


def _add_rows(selection: Selection, rows: list[tuple[int, Worth]], leaving: int) -> None:
    misses = 0
    for at, worth in rows:
        if selection.room <= leaving or misses > _MOST_MISSES:
            return
        if (worth.needs is None or worth.needs in selection.rows) and not selection.add(at):
            misses += 1


def _add_picks(
    selection: Selection, reading: Reading, picks: Iterable[Pick], leaving: int, are_answers: bool = False
) -> None:
    for position, text in picks:
        if selection.room <= leaving:
            return
        rows = reading.rows_of_line(position)
        if len(rows) > 1:  # a long line that was split into records: take the one that the pick is from
            middle = text[max(len(text) // 2 - 10, 0) :][:20]
            rows, text = [at for at in rows if middle in reading.rows[at].text], ""
        if not rows:
            continue
        # A pick is a line or a part of one. The row is that line without its time stamp.
        part = "" if reading.rows[rows[0]].text in text else text
        if not selection.add(rows[0], part, is_answer=are_answers):
            return
