"""An output as rows: its lines without blanks and time stamps, and a very long line as its records."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from hctx_core.digest.excerpt import Pick
from hctx_core.digest.signs import sign_of

_LONG_LINE = 400
_MANY_LINES = 12  # fewer may have a prefix in common by chance
_LABEL = re.compile(r'[^"]{4,200}[|:\]] ')  # such as `web-1  | `
_SPELLED_COLOUR = re.compile(r"\^\[\[[\d;]*[mK]")  # as `gh run view --log` prints colour codes
# `gh` puts the job and the step before the time, and Docker the number of its build step.
_STAMP = re.compile(
    r"(?:[^\t]{1,100}\t[^\t]{1,100}\t)?\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2} [ \d]\d )?"
    r"\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?\]?(?: |$)"
)
_BUILD_STEP = re.compile(r"#\d+ \d+\.\d+(?: |$)")
_JSON_START = re.compile(r'\s*[\[\s]*\{\s*"')
_JSON_BRACE = re.compile(r'"(?:[^"\\]|\\.)*+"?|([{}])')
_SEPARATOR = re.compile("[␀␍␞]")


class Row(NamedTuple):
    position: int  # of its line, counted from 0
    text: str  # stripped
    indent: int


def rows_of(lines: list[Pick]) -> list[Row]:
    rows, filled = [], [line for line in lines if line.text.strip()]
    for (position, _), line in zip(filled, _without_prefixes(filled), strict=True):
        if len(line) > _LONG_LINE:
            rows += [Row(position, text, depth) for text, depth in _records(line) if text]
        elif text := line.strip():
            rows.append(Row(position, text, len(line) - len(line.lstrip())))
    return rows


def are_stamped(lines: list[str]) -> bool:
    """Whether a good part of the lines start with a time, as those of a log do."""
    sample = lines[:: len(lines) // 100 + 1]
    return sum(bool(_STAMP.match(line)) for line in sample) * 3 > len(sample)


def _without_prefixes(lines: list[Pick]) -> list[str]:
    texts = [_SPELLED_COLOUR.sub("", text) if "^[" in text else text for _, text in lines]
    if are_stamped(texts):
        texts = [_after(_STAMP, text) for text in texts]
    texts = [_after(_BUILD_STEP, text) if text.startswith("#") else text for text in texts]
    if len(texts) >= _MANY_LINES:
        shared = os.path.commonprefix(texts)  # noqa: RUF071 (these are no paths)
        if (label := _LABEL.match(shared)) and not sign_of(label[0].strip()):
            texts = [text[label.end() :] for text in texts]
    return texts


def _after(prefix: re.Pattern[str], text: str) -> str:
    return text[found.end() :] if (found := prefix.match(text)) else text


def _records(line: str) -> Iterator[tuple[str, int]]:
    """The parts of one line, each with its depth, which stands in for indentation."""
    if not _JSON_START.match(line):
        indent = len(line) - len(line.lstrip())
        yield from ((part.strip(), indent) for part in _SEPARATOR.split(line))
        return
    start = depth = 0
    for found in _JSON_BRACE.finditer(line):
        if not found[1]:
            continue
        end = found.start() if found[1] == "{" else found.end()
        part = line[start:end].strip(", ")
        if '"' in part:
            # What follows an inner object still belongs under the opening of the outer one.
            yield part, depth if part.startswith("{") else depth + 1
        start, depth = end, depth + (1 if found[1] == "{" else -1)
    yield line[start:].strip("], "), 0
