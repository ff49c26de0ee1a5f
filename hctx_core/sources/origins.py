"""For each indexed file or page, which stored text is its current version."""

import os
from typing import NamedTuple

from hctx_core.index import originals
from hctx_core.index.database import database, open_index
from hctx_core.index.originals import UNLISTED, Holder
from hctx_core.original import Original
from hctx_core.text import well_formed

_ORIGINS = """SELECT location, stamp, ref, size, session, source FROM origin
              JOIN holding ON holding.id = holding_id JOIN original ON original.id = original_id
              WHERE origin.project = ?"""
_HOLDING = """SELECT holding.id FROM holding JOIN original ON original.id = original_id
              WHERE ref = ? AND project = ? AND session = ? AND label = ? ORDER BY time DESC LIMIT 1"""


class Origin(NamedTuple):
    location: str
    stamp: str  # tells whether it has changed
    ref: str
    size: int
    session: str
    source: str


def find(project: str, location: str) -> Origin | None:
    open_index()
    row = database.execute_sql(f"{_ORIGINS} AND location = ?", (project, _storable(location))).fetchone()
    return Origin(location, *row[1:]) if row else None


def file_stamps(project: str) -> list[tuple[str, str]]:
    open_index()
    query = "SELECT location, stamp FROM origin WHERE project = ? AND is_file"
    return [(os.fsdecode(location), stamp) for location, stamp in database.execute_sql(query, (project,))]


def keep(original: Original, holder: Holder, location: str, stamp: str, *, is_file: bool) -> None:
    """Store the new version in place of the last."""
    open_index()
    with database.atomic("IMMEDIATE"):
        drop(holder.project, location)
        originals.store([original], holder)
        (holding_id,) = database.execute_sql(_HOLDING, (original.ref, *holder[:3])).fetchone()
        row = (holder.project, _storable(location), is_file, stamp, holding_id)
        database.execute_sql("INSERT INTO origin VALUES (?, ?, ?, ?, ?)", row)


def drop(project: str, location: str) -> None:
    """Take it out of search. Its reference still opens, since an earlier answer may have given it out."""
    chosen, values = "FROM origin WHERE project = ? AND location = ?", (project, _storable(location))
    with database.atomic("IMMEDIATE"):
        for (holding_id,) in database.execute_sql(f"SELECT holding_id {chosen}", values).fetchall():
            database.execute_sql(f"DELETE {chosen}", values)
            database.execute_sql(
                """UPDATE OR REPLACE holding SET label = ?
                   WHERE id = ? AND NOT EXISTS (SELECT 1 FROM origin WHERE holding_id = holding.id)""",
                (UNLISTED, holding_id),
            )


def _storable(location: str) -> str | bytes:
    """A path that is not Unicode is kept as its bytes, so that it can be opened again."""
    return location if well_formed(location) == location else os.fsencode(location)
