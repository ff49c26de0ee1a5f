"""Heads: for each history that we have forwarded, the fold that it went out under."""

import time
from collections.abc import Sequence
from itertools import batched
from typing import Literal, NamedTuple

from peewee import BlobField, FloatField, TextField

from hctx_core.index.database import database, open_index
from hctx_core.index.tables import Table


class HeadRow(Table):
    exact = BlobField(primary_key=True)
    outline = BlobField()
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


def matching(column: Literal["exact", "outline"], keys: Sequence[bytes]) -> list[StoredHead]:
    """Plain SQL, since it runs for every request."""
    open_index()
    found = []
    for batch in batched(keys, 500):
        query = (
            f"SELECT exact, outline, fold, state FROM head WHERE {column} IN ({','.join('?' * len(batch))})"
        )
        found += [StoredHead(*row) for row in database.execute_sql(query, batch)]
    return found
