"""For each tool and hook, by day: the bytes of output that it took in, and those it put into the context."""

from datetime import date
from typing import NamedTuple

from hctx_core.index.database import database, open_index

_RECORD = """INSERT INTO tool_use VALUES (?, ?, ?, ?, 1, ?, ?) ON CONFLICT DO UPDATE
             SET calls = calls + 1, taken = taken + excluded.taken, returned = returned + excluded.returned"""
_TOTALS = """SELECT tool, sum(calls), sum(taken), sum(returned) FROM tool_use
             WHERE project = ? AND session = coalesce(?, session) GROUP BY tool ORDER BY tool"""


class ToolUse(NamedTuple):
    tool: str
    calls: int
    taken: int
    returned: int


def record(project: str, session: str, tool: str, taken: int, returned: int) -> None:
    open_index()
    database.execute_sql(_RECORD, (project, session, date.today().isoformat(), tool, taken, returned))


def totals(project: str, session: str | None = None) -> list[ToolUse]:
    open_index()
    return [ToolUse(*row) for row in database.execute_sql(_TOTALS, (project, session))]
