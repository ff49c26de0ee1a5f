"""What each conversation that goes through the proxy has in its context, and in which session."""

import json
from collections.abc import Collection
from typing import NamedTuple

from hctx_core.index import originals
from hctx_core.index.database import database, open_index

IDLE_SECONDS = 300  # after such a pause, a conversation counts as taken up anew

_SAVE = f"""INSERT INTO context VALUES (:session, :conversation, :project, :client, :fold, :time, :time)
    ON CONFLICT DO UPDATE SET project = :project, client = :client, fold = :fold, time = :time,
        began = CASE WHEN :time - time > {IDLE_SECONDS} THEN :time ELSE began END"""
_EARLIER_SESSIONS = """SELECT session FROM context WHERE conversation = :conversation
                       UNION SELECT session FROM request WHERE conversation = :conversation"""
_TAKEN_OVER_AT = """SELECT coalesce(min(time), :time) FROM request
                    WHERE conversation = :conversation AND session = :session"""
# Copies holdings from the conversation's earlier sessions. A text that this session only saw in a search hit
# is referred to by its history too, but is not its own, and `disclosed` keeps that out.
_ADOPT = f"""INSERT OR IGNORE INTO holding (original_id, project, session, label, source, time)
    SELECT original_id, :project, :session, label, source, holding.time
    FROM original JOIN holding ON original_id = original.id
    WHERE ref IN (SELECT value FROM json_each(:refs)) AND session NOT IN ('', :session) AND (
        (session IN ({_EARLIER_SESSIONS}) AND (NOT disclosed OR holding.time <= ({_TAKEN_OVER_AT})))
        OR (project = :project AND label LIKE 'sandbox/%' AND NOT disclosed))"""


class Context(NamedTuple):
    session: str
    conversation: str
    project: str
    client: str
    fold: str | None
    began: float  # of its first request after a pause of IDLE_SECONDS
    time: float  # of its latest request


def save(context: Context) -> None:
    open_index()
    database.execute_sql(_SAVE, context._asdict())


def adopt(context: Context, refs_in_history: Collection[str]) -> None:
    """A session that continues another's history becomes a holder of all that the history refers to."""
    if context.session:
        refs = originals.refs_under([*refs_in_history, *filter(None, [context.fold])])
        database.execute_sql(_ADOPT, context._asdict() | {"refs": json.dumps(refs)})


def since(time: float) -> list[Context]:
    """The latest first."""
    open_index()
    query = "SELECT * FROM context WHERE time >= ? ORDER BY time DESC"
    return [Context(*row) for row in database.execute_sql(query, (time,))]


def latest_fold(projects: Collection[str] | None) -> list[str]:
    """The fold of the latest folded conversation in these projects (None: in any), as a list of 0 or 1."""
    query = """SELECT fold FROM context WHERE fold IS NOT NULL
        AND (:projects = 'null' OR project IN (SELECT value FROM json_each(:projects)))
        ORDER BY time DESC LIMIT 1"""
    return [fold for (fold,) in database.execute_sql(query, {"projects": json.dumps(projects)})]


def known(conversations: Collection[str]) -> set[tuple[str, str]]:
    """The (session, conversation) pairs that are stored for these conversations. A purge removes them."""
    open_index()
    query = "SELECT session, conversation FROM context WHERE conversation IN (SELECT value FROM json_each(?))"
    return set(database.execute_sql(query, (json.dumps(list(conversations)),)))
