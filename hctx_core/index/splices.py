"""Where in a client's history the proxy's own tool calls belong."""

from typing import NamedTuple

from hctx_core.index import originals
from hctx_core.index.database import database, open_index
from hctx_core.index.originals import Holder
from hctx_core.original import Original


class Place(NamedTuple):
    exact: bytes  # two hashes of the history before the reply, as for a head
    outline: bytes
    seen: bytes  # the hash of the reply as the client saw it
    ref: str


def save(place: Place, original: Original, holder: Holder) -> None:
    """The row is deleted together with its original."""
    open_index()
    with database.atomic("IMMEDIATE"):
        originals.store([original], holder)
        database.execute_sql("INSERT INTO splice (exact, outline, seen, ref) VALUES (?, ?, ?, ?)", place)


def all_places() -> list[Place]:
    open_index()
    return [
        Place(*row)
        for row in database.execute_sql("SELECT exact, outline, seen, ref FROM splice ORDER BY id")
    ]
