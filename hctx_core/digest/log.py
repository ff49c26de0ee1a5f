"""Logs, builds and test runs: the verdict, each distinct failure with its cause, and the end."""

import re
from collections import Counter
from collections.abc import Iterator

from hctx_core.digest.excerpt import Kind, Pick, in_order

# A lower-cased line with none of these is no failure. Testing that is far cheaper than the patterns below.
CLUES = (
    *("err", "fail", "fatal", "panic", "exception", "traceback", "assert", "critical", "severe", "not ok"),
    *("denied", "refused", "not found", "no such", "timed out", "cannot", "segmentation", "killed", "warn"),
    *("✗", "✕", "✖", "●", "❌", "错误", "失败", "异常", "无法", "超时", "找不到", "拒绝", "警告", "致命"),
)
_CLUE = re.compile("|".join(CLUES))
_FAILURE = re.compile(
    r"\b(?:ERROR|ERRO|ERR!|FATAL|CRITICAL|SEVERE|PANIC|FAIL(?:ED|URE)?|Traceback|not ok)(?!\w)"
    r"|<tool_use_error>|\b\w*(?:Error|Exception)(?::|$)"
    r"|(?i:\b(?:error|fatal|panic)(?:\[\w+\]| [A-Z]+\d+)?:)|\berror  "
    r"|(?i:level\W{1,4}(?:error|fatal)|\[error\])|\bpanicked at|^\s*[✗✕✖●❌]|错误|失败|异常|致命"
)
_TROUBLE = re.compile(
    r"(?i)\b(?:errors?|fail(?:ed|ing|ures?|s)?|exception|denied|refused|not found|no such|timed out|cannot"
    r"|segmentation|killed|warn(?:ing)?)\b|无法|超时|找不到|拒绝|警告"
)
_FINE = re.compile(
    r"^\s*(?:[✓✔√]|ok\b|--- PASS|=== RUN|\(pass\))|\bPASSED\b|(?i:\b(?:0|no) (?:errors?|fail\w*))"
)
_VERDICT = re.compile(
    r"(?i)\b\d+ (?:tests? )?(?:pass(?:ed|ing)?|fail(?:ed|ing|ures?)?|errors?|problems?)\b"
    r"|^\s*(?:tests?|test suites|test result|tests run):|^ran \d+ tests?|\bbuild (?:success|fail)"
    r"|\bexit(?:ed with)? (?:code|status):? -?[1-9]|(?:通过|失败|成功)\D{0,3}\d|\d+ ?个?(?:通过|失败|错误)"
)
_CAUSE = re.compile(
    r"^E {2,}\S|^\s*(?i:expected|received|actual|want|got|left|right|caused by|期望|实际)\b"
    r"|^\s+(?:--> )?[\w./\\-]+\.\w+:\d+"
)
_VARYING = re.compile(r"\b(?:0x)?[0-9a-f-]*\d[0-9a-f-]*\b")
_SCANNED = 1000  # characters of each line


def severity(line: str) -> int:
    """2 for a failure, 1 for a warning or a line that only speaks of trouble, else 0."""
    line = line[:_SCANNED]
    if not _CLUE.search(line.lower()):
        return 0
    if _FINE.search(line):
        return 0
    return 2 if _FAILURE.search(line) else int(bool(_TROUBLE.search(line)))


def pattern_of(line: str) -> str:
    """The same for lines that differ only in times, counts and ids."""
    return _VARYING.sub("", line[:_SCANNED]).strip()


def _picks(lines: list[str]) -> Iterator[Pick]:
    filled = [pick for pick in in_order(lines) if pick.text.strip()]
    ends = filled[:2] + filled[2:][-20:]
    verdicts = [pick for pick in reversed(ends) if _VERDICT.search(pick.text[:_SCANNED])]
    rated = [(level, pick) for pick in filled if (level := severity(pick.text))]
    failures = _distinct([pick for level, pick in rated if level == 2])
    yield from failures[:1]
    yield from verdicts[:2]
    for failure in failures[:3]:
        yield failure
        yield from _causes(lines, failure.position)
    yield from filled[-1:]
    yield from failures[3:]
    yield from verdicts[2:]
    yield from _distinct([pick for level, pick in rated if level == 1])[:5]
    yield from filled[:3]
    yield from reversed(filled[-8:])
    for failure in failures[3:]:
        yield from _causes(lines, failure.position)
    yield from _distinct(filled[:2000])


def _distinct(picks: list[Pick]) -> list[Pick]:
    """One line for each pattern. One that is repeated all through the log is noise, and comes last."""
    patterns = [pattern_of(pick.text) for pick in picks]
    counts = Counter(patterns)
    first = dict(zip(reversed(patterns), reversed(picks), strict=True))
    return [first[pattern] for pattern in sorted(counts, key=lambda pattern: counts[pattern] > 3)]


def _causes(lines: list[str], position: int) -> list[Pick]:
    following = enumerate(lines[position + 1 : position + 9], position + 1)
    return [Pick(at, line) for at, line in following if _CAUSE.search(line[:_SCANNED])][:2]


LOG = Kind("output", lambda lines, source: True, _picks)
