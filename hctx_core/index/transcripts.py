"""A conversation as it last stood: its title, its fold, and a page for each step that the fold lacks.

A page is an episode of one step. Its long texts are the same originals that a fold will refer to, so they are
stored and indexed once. When its step is folded or rewound, a page loses its holder: search no longer finds
it, but its reference opens until retention or a purge takes it.
"""

import json
from collections.abc import Collection, Iterable
from typing import NamedTuple

from hctx_core.index import originals
from hctx_core.index.database import database, open_index
from hctx_core.index.originals import UNFOLDED, Holder
from hctx_core.original import Original

_COLUMNS = "session, conversation, project, client, title, fold, steps, time"
_ID = "(SELECT id FROM transcript WHERE session = :session AND conversation = :conversation)"
_SAVE = f"""INSERT INTO transcript ({_COLUMNS})
    VALUES (:session, :conversation, :project, :client, :title, :fold, :steps, :time)
    ON CONFLICT DO UPDATE SET project = :project, client = :client, title = :title, fold = :fold,
        steps = :steps, time = :time"""
_PAGES = f"""SELECT number, mark, ref FROM unfolded_step JOIN original ON original.id = page_id
             WHERE transcript_id = {_ID} ORDER BY number"""
_DROP_PAGES = f"""DELETE FROM unfolded_step
    WHERE transcript_id = {_ID} AND number IN (SELECT value FROM json_each(:numbers)) RETURNING page_id"""
_ADD_PAGE = f"""INSERT INTO unfolded_step
                SELECT {_ID}, :number, :mark, id FROM original WHERE ref = :ref"""
# Takes dropped pages and their texts out of search, unless another page of the session still has them.
# The plus keeps SQLite from using the index on `session`, which is the slower one here.
_RELEASE = f"""DELETE FROM holding WHERE +session = :session AND label = '{UNFOLDED}'
    AND original_id IN (SELECT value FROM json_each(:pages)
        UNION SELECT child_id FROM link WHERE parent_id IN (SELECT value FROM json_each(:pages)))
    AND NOT EXISTS (SELECT 1 FROM unfolded_step CROSS JOIN transcript ON transcript.id = transcript_id
        WHERE transcript.session = :session AND page_id IN (SELECT holding.original_id
            UNION SELECT parent_id FROM link WHERE child_id = holding.original_id))"""
_PAGE_IDS = """SELECT page_id FROM unfolded_step JOIN transcript ON transcript.id = transcript_id
               WHERE conversation IN (SELECT value FROM json_each(?))"""
# A condition on `holding`, whose value is a JSON list of conversations.
NOT_UNFOLDED_IN = f"""(label != '{UNFOLDED}' OR holding.original_id NOT IN (
    WITH page(id) AS ({_PAGE_IDS})
    SELECT id FROM page UNION SELECT child_id FROM link JOIN page ON parent_id = page.id))"""
_HOLDING = f"""WITH RECURSIVE above(id) AS (
        SELECT :original UNION SELECT parent_id FROM link JOIN above ON child_id = id)
    SELECT {_COLUMNS} FROM transcript WHERE session = :session AND project = :project AND (
        fold IN (SELECT ref FROM above CROSS JOIN original USING (id))
        OR id IN (SELECT transcript_id FROM above CROSS JOIN unfolded_step ON page_id = above.id))
    ORDER BY time DESC LIMIT 1"""


class Transcript(NamedTuple):
    """Sessions that resume or fork one conversation each have their own."""

    session: str
    conversation: str
    project: str
    client: str
    title: str
    fold: str | None
    steps: int  # in its last request
    time: float


class Page(NamedTuple):
    number: int  # 0 is the opening, and the one past the transcript's steps is the model's last reply
    mark: str  # by which the proxy knows the step again
    ref: str


def save(transcript: Transcript, pages: Collection[Page], new: Iterable[Original]) -> None:
    """`pages` replace those that it had. `new` are the originals of the pages that it did not have yet."""
    open_index()
    values = transcript._asdict()
    with database.atomic("IMMEDIATE"):
        database.execute_sql(_SAVE, values)
        before = set(pages_of(transcript))
        numbers = json.dumps([page.number for page in before.difference(pages)])
        dropped = [page for (page,) in database.execute_sql(_DROP_PAGES, values | {"numbers": numbers})]
        originals.store(new, Holder(transcript.project, transcript.session, UNFOLDED))
        for page in set(pages) - before:
            database.execute_sql(_ADD_PAGE, values | page._asdict())
        database.execute_sql(_RELEASE, values | {"pages": json.dumps(dropped)})


def pages_of(transcript: Transcript) -> list[Page]:
    open_index()
    return [Page(*row) for row in database.execute_sql(_PAGES, transcript._asdict())]


def find(session: str, conversation: str) -> Transcript | None:
    open_index()
    query = f"SELECT {_COLUMNS} FROM transcript WHERE session = ? AND conversation = ?"
    row = database.execute_sql(query, (session, conversation)).fetchone()
    return Transcript(*row) if row else None


def main_one(project: str, session: str) -> Transcript | None:
    """The session's longest conversation. The others are its sub-agents'."""
    open_index()
    query = f"SELECT {_COLUMNS} FROM transcript WHERE project = ? AND session = ? ORDER BY steps DESC LIMIT 1"
    row = database.execute_sql(query, (project, session)).fetchone()
    return Transcript(*row) if row else None


def holding(original_id: int, project: str, session: str) -> Transcript | None:
    """The session's conversation that this text is part of. For a tool's or hook's text, its main one."""
    values = {"original": original_id, "project": project, "session": session}
    if row := database.execute_sql(_HOLDING, values).fetchone():
        return Transcript(*row)
    return main_one(project, session) if session else None


def all_holding(original_id: int) -> list[Transcript]:
    """One for each conversation that this text is part of, the latest first."""
    query = """WITH RECURSIVE above(id) AS (
            SELECT ? UNION SELECT parent_id FROM link JOIN above ON child_id = id)
        SELECT project, session FROM above CROSS JOIN holding ON original_id = above.id
        GROUP BY 1, 2 ORDER BY max(time) DESC LIMIT 10"""
    found = (
        holding(original_id, *holder) for holder in database.execute_sql(query, (original_id,)).fetchall()
    )
    return list({each.conversation: each for each in found if each}.values())


def titled(words: Collection[str]) -> list[Transcript]:
    """The conversations whose titles have all these words, the latest first."""
    open_index()
    rows = database.execute_sql(f"SELECT {_COLUMNS}, max(time) FROM transcript GROUP BY conversation")
    latest_first = sorted((Transcript(*row[:-1]) for row in rows), key=lambda each: -each.time)
    return [each for each in latest_first if all(word.casefold() in each.title.casefold() for word in words)]


def titles() -> dict[str, str]:
    """By conversation."""
    open_index()
    return dict(database.execute_sql("SELECT conversation, title FROM transcript ORDER BY time"))


def unfolded_text(conversation: str) -> str:
    """Its pages, in which long texts stand as their digests."""
    pages = database.execute_sql(_PAGE_IDS, (json.dumps([conversation]),)).fetchall()
    return "\n".join(originals.read(page).decode(errors="replace") for (page,) in pages)
