"""The tools whose definitions a client's requests carry, and which of them its model calls."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from hctx_core import SERVER_NAME
from hctx_core.index.database import database, open_index
from hctx_core.text import well_formed

_SAVE = """INSERT INTO declared_tool VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
           SET size = excluded.size, size_sent = excluded.size_sent, time = excluded.time,
               called = coalesce(excluded.called, called)"""
_LATEST = """WITH period AS (
        SELECT * FROM declared_tool WHERE time >= :since AND project = coalesce(:project, project))
    SELECT client, name, size, size_sent, time, last_call
    FROM (SELECT client, name, size, size_sent, max(time) AS time FROM period GROUP BY 1, 2)
    LEFT JOIN (SELECT client, name, max(called) AS last_call FROM period WHERE called >= :since GROUP BY 1, 2)
    USING (client, name)"""
# One session is added that calls nothing, so that a single call does not read as a certainty.
_SHARES = """SELECT name, total(called >= :since) / (count(*) + 1) FROM declared_tool
             WHERE client = :client AND time >= :since GROUP BY name"""
# How clients spell a tool's server. OpenCode's `SERVER_TOOL` cannot be told from a tool of its own.
_SERVER = re.compile(rf"mcp__(.+?)(?:__|\.)|mcp_([^_]+)_|({SERVER_NAME})_")


class Carrier(NamedTuple):
    """Whose requests declare a tool."""

    project: str
    session: str
    client: str


class Declared(NamedTuple):
    name: str
    size: int  # bytes of its definition
    size_sent: int  # less, if it was folded
    time: float  # when a request last declared it, to the hour
    called: float | None


def save(rows: Iterable[tuple[Carrier, Declared]]) -> None:
    open_index()
    with database.atomic("IMMEDIATE"):
        for carrier, tool in rows:
            database.execute_sql(_SAVE, (*carrier, *tool._replace(name=well_formed(tool.name))))


def shares_calling(client: str, since: float) -> dict[str, float]:
    """For each tool, the share of the sessions declaring it that also called it."""
    open_index()
    return dict(database.execute_sql(_SHARES, {"client": client, "since": since}))


class Unused(NamedTuple):
    """A tool that was never called, or an MCP server none of whose tools was."""

    name: str
    is_server: bool
    tools: int
    size: int


class Carried(NamedTuple):
    """All the tools that one client declared in a period."""

    tools: int
    folded: int
    size: int
    size_sent: int
    unused: list[Unused]  # the largest first

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"unused": [each._asdict() for each in self.unused]}


def by_client(since: float = 0, project: str | None = None) -> dict[str, Carried]:
    open_index()
    declared: dict[str, list[Declared]] = {}
    for client, *tool in database.execute_sql(_LATEST, {"since": since, "project": project}):
        declared.setdefault(client, []).append(Declared(*tool))
    return {
        client: Carried(
            tools=len(tools),
            folded=sum(tool.size_sent < tool.size for tool in tools),
            size=sum(tool.size for tool in tools),
            size_sent=sum(tool.size_sent for tool in tools),
            unused=sorted(_unused(tools), key=lambda each: -each.size),
        )
        for client, tools in declared.items()
    }


def _unused(tools: list[Declared]) -> Iterator[Unused]:
    by_server: dict[str, list[Declared]] = {}
    for tool in tools:
        named = _SERVER.match(tool.name)
        by_server.setdefault(named[named.lastindex or 0] if named else "", []).append(tool)
    for server, its_tools in by_server.items():
        idle = [tool for tool in its_tools if tool.called is None]
        if server and idle == its_tools:
            yield Unused(server, True, len(idle), sum(tool.size for tool in idle))
        else:
            yield from (Unused(tool.name, False, 1, tool.size) for tool in idle)
