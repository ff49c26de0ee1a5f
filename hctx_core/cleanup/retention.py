"""Removing what has not been used for `memory.retentionDays`, or sooner past `memory.maxMegabytes`."""

import logging
import time

from hctx_core import home, search
from hctx_core.config import Config
from hctx_core.index import projects
from hctx_core.index.database import database, open_index, release_free_pages
from hctx_core.index.heads import HeadRow
from hctx_core.index.tables import OriginalRow

logger = logging.getLogger(__name__)

PASS_EVERY = 3600  # seconds
IN_USE_DAYS = 3  # the size limit spares what was used within this time, so a task outlasts a weekend

# Only what nothing refers to. Its children follow in a later round, unless something else still needs them.
_UNUSED = """
SELECT id FROM original WHERE last_used < ?
    AND NOT EXISTS (SELECT 1 FROM link WHERE child_id = original.id)
    AND NOT EXISTS (SELECT 1 FROM unfolded_step WHERE page_id = original.id)
    AND ref NOT IN (SELECT fold FROM head WHERE fold IS NOT NULL)
LIMIT 200
"""


def run_if_due(config: Config) -> None:
    """At most one pass an hour, among all processes and across their restarts.

    Ages are counted up to the previous pass, not to now. So after a long break, or when the clock has jumped,
    a conversation has an hour to show that it is still in use.
    """
    stamp, now = home.state_folder() / "retention", time.time()
    try:
        before = float(stamp.read_bytes())
    except (OSError, ValueError):
        before = 0.0
    if not home.index_file().exists() or abs(now - before) < PASS_EVERY:
        return
    projects.note_all()
    if before:
        _shrink(config["memory.retentionDays"], config["memory.maxMegabytes"] * 2**20, min(before, now))
    home.write_private(stamp, str(now).encode())


def _shrink(days: int, quota: int, now: float) -> None:
    expire(days, now)
    while _size() > quota and days > IN_USE_DAYS:
        days = max(IN_USE_DAYS, days * 3 // 4)
        if expire(days, now):
            search.compact()
            release_free_pages()
    if _size() > quota:
        logger.warning("The index is larger than memory.maxMegabytes, but all that is left may be in use")


def expire(days: int, now: float | None = None) -> int:
    """Returns how many originals went. All that a conversation in use refers to stays, however old."""
    open_index()
    oldest, removed = (now or time.time()) - days * 86_400, 0
    HeadRow.delete().where(HeadRow.last_used < oldest).execute()
    for table in ("context", "transcript"):
        database.execute_sql(f"DELETE FROM {table} WHERE time < ?", (oldest,))
    while True:
        with database.atomic("IMMEDIATE"):
            unused = [row_id for (row_id,) in database.execute_sql(_UNUSED, (oldest,))]
            if not unused:
                break
            search.forget(unused)
            removed += OriginalRow.delete().where(OriginalRow.id.in_(unused)).execute()
    release_free_pages()
    return removed


def _size() -> int:
    return int(database.pragma("page_count") * database.pragma("page_size"))
