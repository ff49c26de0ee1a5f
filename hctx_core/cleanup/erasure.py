"""Deleting everything of a session, a project or an age: texts, search terms, folds and ledger rows.

What another conversation still refers to stays. A purged conversation that goes on is folded anew from the
history that its client holds.
"""

import json
from collections.abc import Callable, Iterator
from datetime import date
from typing import Any, NamedTuple

from hctx_core import home, search
from hctx_core.cleanup.purge import wipe_free_pages
from hctx_core.index import projects
from hctx_core.index.database import database, open_index
from hctx_core.memory.spool import drain

_OF_PROJECT = "(:projects IS NULL OR project IN (SELECT value FROM json_each(:projects)))"
_CHOSEN = f"{_OF_PROJECT} AND (:sessions IS NULL OR session IN (SELECT value FROM json_each(:sessions)))"
# Each of these is a table with its condition, to follow `FROM`.
# A purge by age takes whole conversations, so one that is still in use keeps its beginning.
_REQUESTS = f"""request WHERE {_CHOSEN} AND time < :before AND conversation NOT IN
                (SELECT conversation FROM request WHERE time >= :before AND conversation != '')"""
_HOLDINGS = f"""holding WHERE {_CHOSEN} AND time < :before AND (project, session) NOT IN
                (SELECT project, session FROM request WHERE time >= :before AND session != '')"""
_CONTEXTS = f"context WHERE {_CHOSEN} AND time < :before"
_TRANSCRIPTS = f"transcript WHERE {_CHOSEN} AND time < :before"
_DECLARED_TOOLS = f"declared_tool WHERE {_CHOSEN} AND time < :before"
_OTHER_REQUESTS = f"request WHERE id NOT IN (SELECT id FROM {_REQUESTS})"
_CONVERSATION = "json_extract(state, '$.conversation')"
# Sessions may share a conversation. Then only the heads go whose folds no other session has used.
_HEADS = f"""head WHERE :everything
    OR {_CONVERSATION} IN
        (SELECT conversation FROM {_REQUESTS} EXCEPT SELECT conversation FROM {_OTHER_REQUESTS})
    OR fold IN (SELECT fold FROM {_REQUESTS} EXCEPT SELECT fold FROM {_OTHER_REQUESTS})"""
_UNNEEDED = f"""WITH RECURSIVE needed(id) AS (
        SELECT id FROM original WHERE (last_used >= :before AND kind NOT IN ('fold', 'chapter'))
            OR ref IN (SELECT fold FROM head WHERE exact NOT IN (SELECT exact FROM {_HEADS}))
        UNION SELECT original_id FROM holding WHERE id NOT IN (SELECT id FROM {_HOLDINGS})
        UNION SELECT page_id FROM unfolded_step WHERE transcript_id NOT IN (SELECT id FROM {_TRANSCRIPTS})
        UNION SELECT child_id FROM link JOIN needed ON parent_id = needed.id)
    SELECT id FROM original EXCEPT SELECT id FROM needed"""
_FIRST_REQUESTS = """SELECT session, conversation, min(id) FROM request
    WHERE session != '' AND conversation != '' GROUP BY 1, 2 ORDER BY 3"""
_FAR_FUTURE = 1e11  # a time that every row is before


class Choice(NamedTuple):
    """What to delete: all that meets every condition given. With none, that is everything."""

    project: str | None = None
    session: str | None = None
    before: float | None = None
    continuations: tuple[str, ...] = ()  # sessions that go together with `session`

    def values(self) -> dict[str, Any]:
        return {
            "projects": None if self.project is None else json.dumps(projects.names_of(self.project)),
            "sessions": None if self.session is None else json.dumps([self.session, *self.continuations]),
            "before": _FAR_FUTURE if self.before is None else self.before,
            "everything": self == Choice(),
        }


class Extent(NamedTuple):
    """What a purge would delete."""

    requests: int
    texts: int
    shared: int  # texts that would stay
    tool_calls: int


class Erased(NamedTuple):
    requests: int
    texts: int
    shared: int  # texts that stay, since something that was not chosen needs them
    wiped: bool  # False if a reader kept the write-ahead log from being emptied


class Stored(NamedTuple):
    """What the index holds of one session."""

    project: str
    session: str
    time: float
    texts: int
    size: int  # before compression


def continuations_of(session: str) -> tuple[str, ...]:
    """The sessions that resumed or forked this one, or one of those, under a new id."""
    open_index()
    lineage, conversations = [session], set()
    for other, conversation, _ in database.execute_sql(_FIRST_REQUESTS):
        if conversation in conversations and other not in lineage:
            lineage.append(other)
        if other in lineage:
            conversations.add(conversation)
    return tuple(lineage[1:])


def extent_of(choice: Choice) -> Extent:
    drain()
    open_index()
    values = choice.values()
    held, unneeded = _held_and_unneeded(values)
    (requests,) = _column(f"SELECT count(*) FROM {_REQUESTS}", values)
    (calls,) = _column(f"SELECT coalesce(sum(calls), 0) FROM {_tool_use(choice)}", values)
    return Extent(requests, len(held & unneeded), len(held - unneeded), calls)


def erase(choice: Choice, progress: Callable[[int, int], None] = lambda done, total: None) -> Erased:
    """`progress` is told how many texts have left the search index, which takes the longest."""
    drain()
    open_index()
    values = choice.values()
    with database.atomic("IMMEDIATE"):
        held, unneeded = _held_and_unneeded(values)
        for rows in (_HEADS, _CONTEXTS, _TRANSCRIPTS, _DECLARED_TOOLS, _tool_use(choice)):
            database.execute_sql(f"DELETE FROM {rows}", values)
        requests = database.execute_sql(f"DELETE FROM {_REQUESTS}", values).rowcount
        search.forget(_counting(unneeded, progress))
        database.cursor().executemany("DELETE FROM original WHERE id = ?", zip(unneeded))
        if choice.before is None:  # an old text that is still in use stays searchable
            database.execute_sql(f"DELETE FROM {_HOLDINGS}", values)
        database.execute_sql("DELETE FROM folder WHERE project NOT IN (SELECT project FROM holding)")
        search.compact()
    return Erased(requests, len(held & unneeded), len(held - unneeded), wipe_free_pages())


def _counting(texts: set[int], progress: Callable[[int, int], None]) -> Iterator[int]:
    for done, text in enumerate(texts, 1):
        yield text
        progress(done, len(texts))


def _held_and_unneeded(values: dict[str, Any]) -> tuple[set[int], set[int]]:
    """The originals that were chosen, and those that nothing needs once they are let go."""
    return set(_column(f"SELECT original_id FROM {_HOLDINGS}", values)), set(_column(_UNNEEDED, values))


def stored_sessions() -> list[Stored]:
    """Each session that has texts or requests, the latest first."""
    open_index()
    query = """SELECT project, session, max(time), count(size), coalesce(sum(size), 0) FROM (
            SELECT project, session, max(time) AS time, size FROM holding
            JOIN original ON original.id = original_id GROUP BY project, session, original_id
            UNION ALL SELECT project, session, max(time), NULL FROM request GROUP BY project, session)
        GROUP BY project, session ORDER BY 3 DESC"""
    return [Stored(*row) for row in database.execute_sql(query)]


def size_on_disk() -> int:
    return sum(file.stat().st_size for file in home.index_file().parent.glob(f"{home.index_file().name}*"))


def _tool_use(choice: Choice) -> str:
    first_kept = date.max if choice.before is None else date.fromtimestamp(choice.before)
    return f"tool_use WHERE {_CHOSEN} AND day < '{first_kept.isoformat()}'"


def _column(query: str, values: dict[str, Any]) -> list[Any]:
    return [value for (value,) in database.execute_sql(query, values)]
