"""Removing what has not been used for `memory.retentionDays`."""

import time

from hctx_core import search
from hctx_core.index.database import database, open_index
from hctx_core.index.heads import HeadRow
from hctx_core.index.tables import OriginalRow

# Only what nothing refers to. Its children follow in a later round, unless something else still needs them.
_UNUSED = """
SELECT id FROM original WHERE last_used < ?
    AND NOT EXISTS (SELECT 1 FROM link WHERE child_id = original.id)
    AND ref NOT IN (SELECT fold FROM head WHERE fold IS NOT NULL)
LIMIT 200
"""


def expire(days: int) -> int:
    """Returns how many originals went. All that a conversation in use refers to stays, however old."""
    open_index()
    oldest, removed = time.time() - days * 86_400, 0
    HeadRow.delete().where(HeadRow.last_used < oldest).execute()
    while True:
        with database.atomic("IMMEDIATE"):
            unused = [row_id for (row_id,) in database.execute_sql(_UNUSED, (oldest,))]
            if not unused:
                break
            search.forget(unused)
            removed += OriginalRow.delete().where(OriginalRow.id.in_(unused)).execute()
    if removed:
        database.execute_sql("PRAGMA incremental_vacuum").fetchall()
    return removed
