"""What each row is worth apart from failures: the verdict, the odd rows, and one of each common pattern."""

import re
from collections import Counter
from collections.abc import Iterable

from hctx_core.digest.patterns import LOCATION, Groups, grouped
from hctx_core.digest.reading import Reading
from hctx_core.digest.signs import Sign, is_frame

# The worth of each sort of row. `patterns.Groups` says what odd, rare and common mean.
_VERDICT, _ODD, _RARE, _END, _WARNING, _START, _COMMON = 1.0, 0.8, 0.7, 0.65, 0.6, 0.5, 0.35
_FEW, _FEW_BESIDE_FAILURES = 30, 16  # groups; if more than this are odd or rare, none stands out
_BANNER = 12  # rows at each end of a test run; they are rare in every run, so that says nothing
_SMALL_GROUP = 5  # of an odd group up to this size, all rows are quoted
_MOST_ODD, _MOST_COMMON, _MOST_WARNINGS, _MOST_VERDICTS = 12, 8, 4, 3
_NONE_RAN = re.compile(r"\b0 (?:tests? )?pass")
_COUNT = re.compile(r"\d+(?= (?:tests? )?pass)")
_PATH = re.compile(r"\S*[\w-]\.[A-Za-z]\w{0,7}")


def verdicts(reading: Reading) -> list[int]:
    """The rows that sum up a run. The one with most tests comes first: cargo often ends with `0 passed`."""
    rows, found = reading.rows, reading.totals
    if not found or (len(found) > _FEW and not any(reading.passing)):
        return []  # so many totals are the rows of a log
    telling = [at for at in found if not _NONE_RAN.search(rows[at].text)] or found

    def tests_counted(at: int) -> int:
        return int(count[0][:18]) if (count := _COUNT.search(rows[at].text)) else 0

    return sorted(telling, key=lambda at: (tests_counted(at), at), reverse=True)[:_MOST_VERDICTS]


def groups_of(reading: Reading) -> Groups:
    """Groups the rows that are neither a failure nor a passing test."""
    texts = {
        at: row.text
        for at, row in enumerate(reading.rows)
        if reading.signs[at] <= Sign.WARNING and not reading.passing[at] and any(map(str.isalnum, row.text))
    }
    return grouped(texts)


def worth_by_row(reading: Reading, groups: Groups, warnings: list[list[int]]) -> dict[int, float]:
    rows, totals = reading.rows, verdicts(reading)
    banner = _BANNER if totals and any(reading.passing) else 0
    odd, rare = (
        [group for group in found if max(banner, 1) <= group[0] < reading.end - banner]
        for found in (groups.odd, groups.rare)
    )
    if reading.shows_failure and len(odd) + len(rare) > _FEW_BESIDE_FAILURES:
        odd, rare = [], []
    elif len(rare) > _FEW:
        rare = []
    odd, rare = _most_telling(odd, reading), _most_telling(rare, reading)
    ranked = [
        (_VERDICT, totals),
        (_ODD, [group[0] for group in odd]),
        (_ODD / 2, [at for group in odd if len(group) <= _SMALL_GROUP for at in group[1:]]),
        (_RARE, [group[0] for group in rare]),
        (_WARNING, [group[0] for group in sorted(warnings, key=len)[:_MOST_WARNINGS]]),
    ]
    if rows and not banner and not reading.shows_failure:
        ranked += [(_END, [len(rows) - 1]), (_COMMON, [group[0] for group in groups.common[:_MOST_COMMON]])]
    if rows and not banner and (odd or not reading.shows_failure):
        ranked.append((_START, [0]))  # a table's first row names its columns
    worth: dict[int, float] = {}
    for weight, chosen in ranked:
        for rank, at in enumerate(chosen):
            if at in totals or not (totals and _NONE_RAN.search(rows[at].text)):
                worth[at] = max(worth.get(at, 0), weight - rank / 1000)
    return worth


def _most_telling(groups: list[list[int]], reading: Reading) -> list[list[int]]:
    """Without stack frames, and with warnings first."""
    groups = [group for group in groups if not is_frame(reading.rows[group[0]].text)]
    return sorted(groups, key=lambda group: not reading.signs[group[0]])[:_MOST_ODD]


def troubled_files(reading: Reading) -> Counter[str]:
    """How many errors and warnings each file has. Nothing where those are too few to need counting."""
    errors, warnings = (_files(reading, reading.having(sign)) for sign in (Sign.ERROR, Sign.WARNING))
    if reading.shows_failure and errors.total() <= _SMALL_GROUP:
        return Counter()
    files = errors + warnings if errors or len(warnings) <= _FEW else Counter()
    return files if files.total() > _SMALL_GROUP else Counter()


def _files(reading: Reading, found: Iterable[int]) -> Counter[str]:
    files: Counter[str] = Counter()
    for at in found:
        following = "".join(row.text for row in reading.rows[at + 1 : at + 2])
        parent = reading.headings.parent(at)
        if (place := LOCATION.match(reading.rows[at].text)) or (
            following.startswith("--> ") and (place := LOCATION.match(following[4:]))
        ):
            files[place[1]] += 1
        elif parent is not None and _PATH.fullmatch(heading := reading.rows[parent].text[:300]):
            files[heading] += 1
    return files
