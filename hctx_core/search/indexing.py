"""Adding originals to the search index, and taking them out.

A trigger queues each original when it is first held. Its row in `unindexed` says how far it is indexed, so
any process may carry on where another stopped.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from hctx_core.index import originals
from hctx_core.index.database import database, known_format, open_index
from hctx_core.original import BLOCK_BYTES
from hctx_core.search import vocabulary
from hctx_core.search.chunks import Chunk, chunks, episode_chunks
from hctx_core.search.terms import Terms

BATCH_BYTES = 32 * BLOCK_BYTES  # text per transaction: other writers wait about a tenth of a second

_PENDING = """SELECT id, kind, title, size, position FROM unindexed JOIN original ON id = original_id
              ORDER BY size"""
_LAST_ID = "SELECT seq FROM sqlite_sequence WHERE name = 'chunk'"
_ADD_TERMS = "INSERT INTO chunk_terms (rowid, heading, body) VALUES (?, ?, ?)"
_REMOVE_TERMS = "INSERT INTO chunk_terms (chunk_terms, rowid, heading, body) VALUES ('delete', ?, ?, ?)"
_CHUNKS_OF = """SELECT chunk.id, start, "end", heading, title FROM chunk
                JOIN original ON original.id = original_id WHERE original_id = ? ORDER BY chunk.id"""
_CHUNK = """SELECT original_id, start, "end", heading, title FROM chunk
            JOIN original ON original.id = original_id WHERE chunk.id = ?"""

_one_at_a_time = threading.Lock()


class _Entry(NamedTuple):
    original_id: int
    size: int
    chunk: Chunk
    terms: tuple[str, str]


def catch_up(progress: Callable[[int], None] | None = None, batch_bytes: int | None = None) -> None:
    """Index whatever is waiting. `progress` is told the bytes of each batch."""
    open_index()
    if not database.execute_sql("SELECT 1 FROM unindexed LIMIT 1").fetchone():
        return
    with _one_at_a_time:
        terms = Terms(collect_words=True)
        batch: list[_Entry] = []
        size = 0
        for entry in _entries(terms):
            batch.append(entry)
            size += len(entry.chunk.text)
            if size >= (batch_bytes or BATCH_BYTES):
                _write(batch, terms)
                if progress:
                    progress(size)
                batch, size = [], 0
        _write(batch, terms)
        if progress:
            progress(size)


def pending_bytes() -> int:
    open_index()
    return sum(size - position for *_, size, position in database.execute_sql(_PENDING))


def forget(original_ids: Iterable[int]) -> None:
    """Call this in the transaction that deletes these originals, while they are still there."""
    terms = Terms(collect_words=True)
    for original_id in original_ids:
        window, window_start = b"", 0
        for chunk_id, start, end, heading, title in database.execute_sql(
            _CHUNKS_OF, (original_id,)
        ).fetchall():
            if start < window_start or end > window_start + len(window):
                window, window_start = originals.read(original_id, start, end + BATCH_BYTES), start
            text = window[start - window_start : end - window_start]
            columns = _columns(terms, Chunk(start, 0, heading, False, text), title)
            database.execute_sql(_REMOVE_TERMS, (chunk_id, *columns))
        database.execute_sql("DELETE FROM chunk WHERE original_id = ?", (original_id,))
    vocabulary.drop_unused(terms.words, lru_cache(maxsize=2000)(_spellings_in))


def _spellings_in(chunk_id: int) -> set[str]:
    original_id, start, end, heading, title = database.execute_sql(_CHUNK, (chunk_id,)).fetchone()
    terms = Terms(collect_words=True)
    _columns(terms, Chunk(start, 0, heading, False, originals.read(original_id, start, end)), title)
    return terms.words


def compact() -> None:
    """Rewrite the term index. Until then, the terms of forgotten texts are only marked as deleted."""
    database.execute_sql("INSERT INTO chunk_terms (chunk_terms) VALUES ('optimize')")


def _columns(terms: Terms, chunk: Chunk, title: str) -> tuple[str, str]:
    # Only the first chunk has the title, so that a search for it gives one hit and not the whole text.
    heading = chunk.heading if chunk.start else f"{title[-200:]} {chunk.heading}"
    return terms.of(heading.encode()), terms.of(chunk.text)


def _entries(terms: Terms) -> Iterator[_Entry]:
    for original_id, kind, title, size, position in database.execute_sql(_PENDING).fetchall():
        for chunk in _chunks_of(original_id, kind, title, size):
            if chunk.end > position or not size:
                yield _Entry(original_id, size, chunk, _columns(terms, chunk, title))


def _chunks_of(original_id: int, kind: str, title: str, size: int) -> Iterator[Chunk]:
    """The last one reaches the end of the text, if need be an empty one, and so marks it as done."""
    if kind == "episode":
        found = episode_chunks(originals.read(original_id), originals.children(original_id))
    else:
        starts = range(0, size, BATCH_BYTES)
        found = chunks((originals.read(original_id, start, start + BATCH_BYTES) for start in starts), title)
    end = None
    for chunk in found:
        end = chunk.end
        yield chunk
    if end != size:
        yield Chunk(size, 1, "", False, b"")


def _write(batch: list[_Entry], terms: Terms) -> None:
    with database.atomic("IMMEDIATE"):
        known_format()  # a server may outlive an upgrade, and a newer release may make other terms
        (last_id,) = database.execute_sql(_LAST_ID).fetchone() or (0,)
        claimed = [entry for _, run in groupby(batch, lambda entry: entry[0]) for entry in _claim(list(run))]
        numbered = list(enumerate(claimed, last_id + 1))
        cursor = database.cursor()
        cursor.executemany(
            "INSERT INTO chunk VALUES (?, ?, ?, ?, ?, ?, ?)",
            (
                (chunk_id, original_id, chunk.start, chunk.end, chunk.line, chunk.heading, chunk.is_code)
                for chunk_id, (original_id, _, chunk, _) in numbered
            ),
        )
        cursor.executemany(_ADD_TERMS, ((chunk_id, *entry.terms) for chunk_id, entry in numbered))
        vocabulary.add(terms.words)
        if _bytes_in(claimed) < _bytes_in(batch):  # the rest may have been purged meanwhile
            vocabulary.drop_unused(terms.words, lru_cache(maxsize=2000)(_spellings_in))
        terms.words.clear()


def _bytes_in(entries: list[_Entry]) -> int:
    return sum(len(entry.chunk.text) for entry in entries)


def _claim(entries: list[_Entry]) -> list[_Entry]:
    """Those of one original's entries that no other process has written, or deleted, in the meantime."""
    original_id, size, last, _ = entries[-1]
    row = database.execute_sql(
        "SELECT position FROM unindexed WHERE original_id = ?", (original_id,)
    ).fetchone()
    if row is None:
        return []
    if last.end == size:
        database.execute_sql("DELETE FROM unindexed WHERE original_id = ?", (original_id,))
    elif last.end > row[0]:
        database.execute_sql(
            "UPDATE unindexed SET position = ? WHERE original_id = ?", (last.end, original_id)
        )
    return [entry for entry in entries if entry.chunk.end > row[0]]
