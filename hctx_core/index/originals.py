"""Storing originals and reading them back."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import chain
from typing import Literal, NamedTuple

from peewee import DatabaseError

from hctx_core import HctxError
from hctx_core.index import projects
from hctx_core.index.database import database, open_index
from hctx_core.index.tables import Holding, Link, OriginalRow
from hctx_core.original import BLOCK_BYTES, Child, Original
from hctx_core.text import well_formed
from hctx_core.zstandard import zstd

type Label = Literal[
    "sandbox/content",
    "sandbox/session-event",
    "compression/compression-summary",
    "compression/compression-message",
    "compression/unfolded-step",
    "sandbox/unlisted",  # not searched, but purged with the rest: an old version of a file, a long answer
]
type Read = Callable[[int, int, int], bytes]
UNLISTED: Label = "sandbox/unlisted"
UNFOLDED: Label = "compression/unfolded-step"

# SQLite does not notice a flipped bit in a value, so zstd checks each block.
_WITH_CHECKSUM: dict[int, int] = {zstd.CompressionParameter.checksum_flag: 1}

# Plain SQL where it runs once for each original: building a query costs more than running it.
_TOUCH = "UPDATE original SET last_used = ? WHERE ref = ?"
_FIND = "SELECT id, checksum FROM original WHERE ref = ?"
_ROW = "SELECT * FROM original WHERE ref = ?"
_ADD = """INSERT INTO original (ref, checksum, kind, title, media_type, size, last_used)
          VALUES (?, ?, ?, ?, ?, ?, ?)"""
_ADD_BLOCK = "INSERT INTO block VALUES (?, ?, ?, ?)"
_ADD_LINK = "INSERT INTO link VALUES (?, ?, (SELECT id FROM original WHERE ref = ?), ?, ?)"
_HOLD = """INSERT INTO holding (original_id, project, session, label, source, time) VALUES (?, ?, ?, ?, ?, ?)
           ON CONFLICT (original_id, project, session, label, source) DO UPDATE SET time = excluded.time"""


class Holder(NamedTuple):
    project: str
    session: str
    label: Label
    source: str = ""  # what search calls it; the original's title if empty


def store(originals: Iterable[Original], holder: Holder | None) -> None:
    """Commit them all or none. Children come before their parents. Search shows only what has a holder."""
    open_index()
    now = time.time()
    with database.atomic("IMMEDIATE"):
        if holder:
            projects.note(holder.project)
        for original in originals:
            title = well_formed(original.title)
            row_id = _add(original, title, now)
            if holder:
                source = well_formed(holder.source) or title
                database.execute_sql(_HOLD, (row_id, *holder._replace(source=source), now))


def _add(original: Original, title: str, now: float) -> int:
    if found := database.execute_sql(_FIND, (original.ref,)).fetchone():
        if found[1] != original.checksum:
            raise HctxError(f"two different contents share the reference {original.ref}")
        database.execute_sql(_TOUCH, (now, original.ref))
        return int(found[0])
    content = original.content
    size = len(content) if isinstance(content, bytes) else content.stat().st_size
    fields = (original.ref, original.checksum, original.kind, title, original.media_type, size, now)
    row_id = int(database.execute_sql(_ADD, fields).lastrowid)
    for number, block in enumerate(original.blocks()):
        packed = zstd.compress(block, options=_WITH_CHECKSUM)
        database.execute_sql(_ADD_BLOCK, (row_id, number, block.count(b"\n"), packed))
    for position, child in enumerate(original.children):
        database.execute_sql(_ADD_LINK, (row_id, position, *child))
    return row_id


def find(ref: str) -> OriginalRow | None:
    open_index()
    rows: list[OriginalRow] = list(OriginalRow.raw(_ROW, ref))
    return rows[0] if rows else None


def exists(ref: str) -> bool:
    open_index()
    return database.execute_sql(_FIND, (ref,)).fetchone() is not None


def refs_under(refs: list[str]) -> list[str]:
    """These references, and all that they lead to."""
    open_index()
    query = """WITH RECURSIVE under(id) AS (
                   SELECT id FROM original WHERE ref IN (SELECT value FROM json_each(?))
                   UNION SELECT child_id FROM link JOIN under ON parent_id = under.id)
               SELECT ref FROM original JOIN under USING (id)"""
    return [ref for (ref,) in database.execute_sql(query, (json.dumps(refs),))]


def blocks(original_id: int, first: int = 0, last: int = sys.maxsize) -> Iterator[bytes]:
    query = "SELECT data FROM block WHERE original_id = ? AND number BETWEEN ? AND ? ORDER BY number"
    for (data,) in database.execute_sql(query, (original_id, first, last)):
        yield _unpacked(data)


@lru_cache(maxsize=16)  # searches and look-ups come back to the same few blocks
def _unpacked(data: bytes) -> bytes:
    try:
        return zstd.decompress(data)
    except zstd.ZstdError:
        raise DatabaseError("database disk image is malformed: a stored text fails its check") from None


def near_line(original_id: int, line: int) -> tuple[int, Iterator[bytes]]:
    """The content from the start of a line at or shortly before this one, and that line's number from 1."""
    query = "SELECT number, newlines FROM block WHERE original_id = ? AND newlines > 0 ORDER BY number"
    lines_before, first_block, first_line = 0, None, 1
    for number, newlines in database.execute_sql(query, (original_id,)).fetchall():
        # A block may start in the middle of a line, so reading starts after its first line break.
        if lines_before + 2 > line:
            break
        first_block, first_line = number, lines_before + 2
        lines_before += newlines
    if first_block is None:
        return 1, blocks(original_id)
    rest = blocks(original_id, first_block)
    return first_line, chain([next(rest).partition(b"\n")[2]], rest)


def line_count(row: OriginalRow) -> int:
    query = "SELECT total(newlines) FROM block WHERE original_id = ?"
    ended = int(database.execute_sql(query, (row.id,)).fetchone()[0])
    return ended + 1 if row.size and read(row.id, row.size - 1) != b"\n" else ended


def _joined_blocks(original_id: int, first: int, last: int) -> bytes:
    return b"".join(blocks(original_id, first, last))


def read(
    original_id: int, start: int = 0, end: int = sys.maxsize, fetch: Callable[..., bytes] = _joined_blocks
) -> bytes:
    """Bytes `start:end` of the content."""
    first = start // BLOCK_BYTES
    skipped = first * BLOCK_BYTES
    return fetch(original_id, first, (end - 1) // BLOCK_BYTES)[start - skipped : end - skipped]


def remembering_read() -> Read:
    """For many small parts of the same few blocks. Keep it for one transaction only, since ids are reused."""
    return partial(read, fetch=lru_cache(maxsize=32)(_joined_blocks))


def children(original_id: int) -> list[Child]:
    query = (
        Link.select(OriginalRow.ref, Link.start, Link.end)
        .join(OriginalRow, on=Link.child_id == OriginalRow.id)
        .where(Link.parent_id == original_id)
        .order_by(Link.position)
    )
    return [Child(*row) for row in database.execute(query)]


def touch(ref: str) -> None:
    """Retention counts from now, for this original and everything under it."""
    with database.atomic("IMMEDIATE"):
        database.execute_sql(_TOUCH, (time.time(), ref))


def refs_held_by(project: str) -> list[str]:
    open_index()
    query = (
        OriginalRow.select(OriginalRow.ref)
        .join(Holding, on=Holding.original_id == OriginalRow.id)
        .where(Holding.project.in_(projects.names_of(project)))
        .distinct()
    )
    return list(query.scalars())


def text_of_fold(ref: str) -> str:
    """What a fold puts in view: its summaries and its working set."""
    open_index()
    query = "SELECT child_id FROM original JOIN link ON parent_id = id WHERE ref = ? ORDER BY position"
    child_ids = database.execute_sql(query, (ref,)).fetchall()
    return "\n".join(read(child_id).decode(errors="replace") for (child_id,) in child_ids)
