"""Heads: for each history that we have forwarded, the fold that it went out under."""

import time
from collections.abc import Sequence
from itertools import batched
from typing import NamedTuple

from peewee import BlobField, FloatField, TextField

from hctx_core.index.database import database, open_index
from hctx_core.index.tables import Table


class HeadRow(Table):
    exact = BlobField(primary_key=True)  # the hash of the history
    outline = BlobField()  # a hash without the tools' results and the opening, which clients may rewrite
    fold = TextField(null=True)
    state = TextField()  # JSON that only the proxy reads
    last_used = FloatField()

    class Meta:
        table_name = "head"


class StoredHead(NamedTuple):
    exact: bytes
    outline: bytes
    fold: str | None
    state: str


def save(head: StoredHead) -> None:
    open_index()
    database.execute_sql("INSERT OR REPLACE INTO head VALUES (?, ?, ?, ?, ?)", (*head, time.time()))


def with_outlines(outlines: Sequence[bytes]) -> list[StoredHead]:
    """Plain SQL, since it runs for every request."""
    open_index()
    query = "SELECT exact, outline, fold, state FROM head WHERE outline IN ({})"
    batches = (
        database.execute_sql(query.format(",".join("?" * len(some))), some) for some in batched(outlines, 500)
    )
    return [StoredHead(*row) for rows in batches for row in rows]
