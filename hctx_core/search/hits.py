"""A search from question to answer."""

import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, cast

from peewee import OperationalError

from hctx_core.digest.terminal import clean
from hctx_core.index import originals
from hctx_core.index.database import database
from hctx_core.memory.spool import drain
from hctx_core.search.candidates import candidates, fuse
from hctx_core.search.chunks import Chunk
from hctx_core.search.indexing import catch_up
from hctx_core.search.outlines import SEPARATOR
from hctx_core.search.passages import Line, Passage
from hctx_core.search.query import Query, read_query
from hctx_core.search.scope import Matcher, Scope
from hctx_core.search.terms import Terms

DEFAULT_LIMIT = 5
HIGHEST_LIMIT = 1000
_SNIPPET_BYTES = (650, 450, 300, 200)  # by rank; the last is for all the rest
_DAY = 86_400  # being found counts as use, for retention, but is noted no more often than this

_CHUNK = """SELECT original_id, ref, size, start, "end", line, heading, is_code, last_used
            FROM chunk JOIN original ON original.id = original_id WHERE chunk.id = ?"""

_terms = Terms()


@dataclass(frozen=True)
class Hit:
    ref: str
    label: str
    source: str
    project: str
    time: float
    heading: str
    lines: list[Line]
    caveats: list[str]  # about the whole query, such as a word that was not found


class _Reading(NamedTuple):
    original_id: int
    ref: str
    last_used: float
    heading: str
    passage: Passage


def search(
    text: str, scope: Scope, limit: int = DEFAULT_LIMIT, room: tuple[int, ...] = _SNIPPET_BYTES
) -> list[Hit]:
    """The best hits first. Any text is a valid query. `room` is the bytes for each hit's lines, by rank."""
    drain()
    catch_up()
    with database.atomic():  # one view of the index, whatever is deleted meanwhile
        matcher = Matcher(scope)
        query = read_query(text, matcher)
        found = candidates(query, matcher, limit)
        readings = {chunk_id: _read(chunk_id, query) for chunk_id in found}
        by_lines = sorted(found, key=lambda chunk_id: -readings[chunk_id].passage.score)
        chosen: dict[tuple[bytes, ...], _Reading] = {}
        for chunk_id in fuse([(1.0, by_lines), (0.5, found)], steepness=2):
            # The same file is often read twice: show its lines once.
            if len(chosen) < limit and (gist := readings[chunk_id].passage.gist()):
                chosen.setdefault(gist, readings[chunk_id])
        hits, unspent = [], 0
        for rank, (original_id, ref, _, heading, passage) in enumerate(chosen.values()):
            budget = room[min(rank, len(room) - 1)] + unspent
            lines = passage.lines(budget)
            unspent = min(max(budget - sum(len(line.text.encode()) + 6 for line in lines), 0), room[1])
            hits.append(Hit(ref, *_holding(original_id, scope), heading, lines, query.caveats()))
    for ref in {reading.ref for reading in chosen.values() if reading.last_used < time.time() - _DAY}:
        with suppress(OperationalError):  # a full disk must not stop a search
            originals.touch(ref)
    return hits


def describe_hits(hits: list[Hit], *, with_project: bool = False, with_time: bool = False) -> str:
    """Every quoted line starts with its number, so that stored text cannot pass for ours."""
    if not hits:
        return "No matches."
    rows = list(hits[0].caveats)
    for hit in hits:
        place = SEPARATOR.join(filter(None, [_brief(hit.source), _brief(hit.heading.split(SEPARATOR)[-1])]))
        when = datetime.fromtimestamp(hit.time).strftime("%Y-%m-%d %H:%M") if with_time else ""
        project = f"(in {hit.project or 'an unknown project'})" if with_project else ""
        rows.append(" ".join(filter(None, [f"[{hit.label}]", hit.ref, when, place, project])))
        rows += [f"{line.number}: {line.text}" for line in hit.lines]
    return "\n".join(rows)


def _brief(name: str) -> str:
    name = " ".join(clean(name).split())
    return name if len(name) <= 80 else f"{name[:30]}…{name[-49:]}"


def _read(chunk_id: int, query: Query) -> _Reading:
    original_id, ref, size, start, end, *rest = database.execute_sql(_CHUNK, (chunk_id,)).fetchone()
    line, heading, is_code, last_used = rest
    with_previous_byte = originals.read(original_id, max(start - 1, 0), end)
    chunk = Chunk(start, line, heading, is_code, with_previous_byte[start - end :])
    edges = (not start or with_previous_byte.startswith(b"\n"), end == size or chunk.text.endswith(b"\n"))
    return _Reading(original_id, ref, last_used, heading, Passage(chunk, query, _terms, edges=edges))


def _holding(original_id: int, scope: Scope) -> tuple[str, str, str, float]:
    held, values = scope.holdings
    query = f"""SELECT label, source, project, time FROM holding WHERE original_id = ? AND {held}
                ORDER BY time DESC LIMIT 1"""
    return cast(tuple[str, str, str, float], database.execute_sql(query, (original_id, *values)).fetchone())
