"""Deleting what the sandbox stored. Folded history is not touched: a conversation may still refer to it."""

import json

from hctx_core.index import projects
from hctx_core.index.database import database, open_index, release_free_pages
from hctx_core.memory.spool import drain
from hctx_core.search import compact, forget

_CHOSEN = "project IN (SELECT value FROM json_each(?)) AND session = coalesce(?, session)"
_RELEASE = f"DELETE FROM holding WHERE {_CHOSEN} AND label LIKE 'sandbox/%'"
_HELD = f"SELECT DISTINCT original_id FROM holding WHERE {_CHOSEN} AND label LIKE 'sandbox/%'"
_STILL_NEEDED = """SELECT 1 FROM holding WHERE original_id = :id
                   UNION ALL SELECT 1 FROM link WHERE child_id = :id LIMIT 1"""


def purge_sandbox(project: str, session: str | None) -> tuple[int, int]:
    """How many originals were deleted, and how many stay because something else holds them."""
    drain()
    open_index()
    chosen = json.dumps(projects.names_of(project)), session
    with database.atomic("IMMEDIATE"):
        held = [original_id for (original_id,) in database.execute_sql(_HELD, chosen)]
        database.execute_sql(_RELEASE, chosen)
        database.execute_sql(f"DELETE FROM tool_use WHERE {_CHOSEN}", chosen)
        cursor = database.cursor()
        unneeded = [row_id for row_id in held if not cursor.execute(_STILL_NEEDED, {"id": row_id}).fetchall()]
        forget(unneeded)
        cursor.executemany("DELETE FROM original WHERE id = ?", zip(unneeded))
        if unneeded:
            compact()
    wipe_free_pages()
    return len(unneeded), len(held) - len(unneeded)


def wipe_free_pages() -> bool:
    """Clears deleted text from free pages and the write-ahead log. False if a reader blocked that."""
    release_free_pages()
    return not database.execute_sql("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
