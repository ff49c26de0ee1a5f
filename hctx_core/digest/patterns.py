"""Grouping rows that are alike, and finding those that are not."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

from hctx_core.digest.signs import SCANNED

LOCATION = re.compile(r"((?:[A-Za-z]:)?[^\s:(]{1,300}\.[A-Za-z]\w{0,7})(?::\d+|\(\d+,\d+\))")

_NUMBER = re.compile(r"\d[\da-f]*")
_NAME = re.compile(r"'[^']*'|\"[^\"]*\"(?!:)|`[^`]*`|‘[^’]*’|(?<!\S)(?=\S*?(?:[\d_/\\.]|[a-z][A-Z]))\S+")
_FIELD = re.compile(r"[^\s,;|␟，]+")
_DIGITS = re.compile(r"\d+")

_COMMON = 8  # a group of at least this many rows is common
# A column is steady if one value fills most of it, or a handful fill nearly all.
_MOST, _HANDFUL, _NEARLY_ALL = 0.7, 4, 0.9
# A value is rare up to this share of a column that one value fills, or that a handful do.
_RARE_BESIDE_ONE, _RARE_BESIDE_SEVERAL = 0.2, 0.04
_OUTLIER = 20  # times the median of a column of numbers


class Groups(NamedTuple):
    """Each group lists its rows by their index."""

    common: list[list[int]]  # the largest first
    odd: list[list[int]]  # with a rare value among rows that are alike; words before numbers
    rare: list[list[int]]  # like few others


def pattern_of(text: str) -> str:
    """The same for lines that differ only in their place, times, counts and ids."""
    text = text[:SCANNED]
    if located := LOCATION.match(text):
        text = text[located.end() :]
    return " ".join(_NUMBER.sub("0", text).split())


def shape_of(text: str) -> str:
    """The same for lines that differ also in names and paths."""
    return " ".join(_NAME.sub("*", text[:200]).split())


def grouped(texts: dict[int, str]) -> Groups:
    """Rows are alike if they start alike, have as many fields, and have no rare value in a steady column."""
    fields = {at: _FIELD.findall(text[:SCANNED]) or [text] for at, text in texts.items()}
    openings = Counter(row[0] for row in fields.values())
    tables = defaultdict(list)
    for at, row in fields.items():
        is_label = openings[row[0]] >= _COMMON and (row[0].endswith(":") or not row[0][0].isalnum())
        tables[len(row), row[0] if is_label else ""].append(at)
    alike: list[list[int]] = []
    odd: list[list[int]] = []
    odd_numbers: list[list[int]] = []
    for table in tables.values():
        columns = [Counter(column) for column in zip(*(fields[at] for at in table), strict=True)]
        if len(table) < _COMMON or not any(map(_is_steady, columns)):
            alike += split(table, lambda at: shape_of(texts[at]))
            continue
        telling = [(column, values) for column, values in enumerate(map(_rare_values, columns)) if values]
        by_oddity = defaultdict(list)
        for at in table:
            oddity = [fields[at][column] for column, values in telling if fields[at][column] in values]
            # Group by the rare words. Rare numbers would put each row into a group of its own.
            words = [value for value in oddity if not _DIGITS.search(value)]
            by_oddity[tuple(words or oddity[:1])].append(at)
        usual = by_oddity.pop((), [])
        shapes = split(usual, lambda at: shape_of(texts[at]))
        # A few shapes are different kinds of line with as many fields. Many are one table with varied words.
        alike += shapes if len(shapes) <= _HANDFUL else [usual]
        for values, group in by_oddity.items():
            (odd_numbers if _DIGITS.search(values[0]) else odd).append(group)
    common = sorted((group for group in alike if len(group) >= _COMMON), key=len, reverse=True)
    rare = sorted(group for group in alike if len(group) < _COMMON)
    return Groups(common, sorted(odd, key=len) + sorted(odd_numbers, key=len), rare)


def split(rows: list[int], key: Callable[[int], str]) -> list[list[int]]:
    groups = defaultdict(list)
    for at in rows:
        groups[key(at)].append(at)
    return list(groups.values())


def _share(counts: Counter[str], values: int) -> float:
    """How much of a column its commonest values fill."""
    return sum(count for _, count in counts.most_common(values)) / counts.total()


def _is_steady(counts: Counter[str]) -> bool:
    return _share(counts, 1) >= _MOST or _share(counts, _HANDFUL) >= _NEARLY_ALL


def _rare_values(counts: Counter[str]) -> set[str]:
    if not _is_steady(counts):
        return _outliers(counts)
    limit = counts.total() * (_RARE_BESIDE_ONE if _share(counts, 1) >= _MOST else _RARE_BESIDE_SEVERAL)
    return {value for value, count in counts.items() if count <= limit}


def _outliers(counts: Counter[str]) -> set[str]:
    """In a column of numbers, the few that are far larger than the rest."""
    numbers = {value: int(found[0][:18]) for value in counts if (found := _DIGITS.match(value))}
    if len(numbers) < len(counts):
        return set()
    limit = _OUTLIER * max(median(numbers.values()), 1)
    large = {value for value, number in numbers.items() if number > limit}
    return large if len(large) <= 3 else set()
