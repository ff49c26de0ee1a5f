"""What a check found, and how that is shown."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from hctx_core import VERSION
from hctx_core.figures import counted


class Finding(NamedTuple):
    status: Literal["ok", "warning", "problem"]
    detail: str
    fix: str = ""
    check: str = ""


def ok(detail: str) -> Finding:
    return Finding("ok", detail)


def warning(detail: str, fix: str) -> Finding:
    return Finding("warning", detail, fix)


def problem(detail: str, fix: str) -> Finding:
    return Finding("problem", detail, fix)


def is_healthy(findings: list[Finding]) -> bool:
    return all(finding.status != "problem" for finding in findings)


def as_data(findings: list[Finding]) -> dict[str, Any]:
    return {"version": VERSION, "ok": is_healthy(findings), "findings": [each._asdict() for each in findings]}


def describe(findings: list[Finding]) -> Iterator[str]:
    width = max(len(finding.check) for finding in findings) + 2
    for status, detail, fix, check in findings:
        yield f"{status:<9}{check:<{width}}{detail}"
        if fix:
            yield f"{'':<{9 + width}}Fix: {fix}"
    counts = {status: sum(each.status == status for each in findings) for status in ("problem", "warning")}
    tally = [counted(count, status) for status, count in counts.items() if count]
    yield f"{', '.join(tally) or 'All is well'}."
