"""A chunk that matched, read as the asker may see it, with where it came from."""

import json
from functools import cache
from typing import Any, NamedTuple

from hctx_core.index.database import database
from hctx_core.index.episodes import Episodes, Turn
from hctx_core.index.originals import Read
from hctx_core.masking import SURROUNDINGS, masked
from hctx_core.reader import Reader
from hctx_core.search.chunks import Chunk
from hctx_core.search.passages import Passage
from hctx_core.search.query import Query
from hctx_core.search.scope import Scope

_CHUNKS = """SELECT original_id, ref, kind, size, last_used, start, "end", line, heading, is_code
             FROM json_each(?) AS wanted CROSS JOIN chunk ON chunk.id = wanted.value
             CROSS JOIN original ON original.id = original_id ORDER BY wanted.key"""
_HOLDING = """SELECT label, source, project, time, session FROM holding WHERE original_id = ? AND {}
              ORDER BY time DESC LIMIT 1"""


class Holding(NamedTuple):
    label: str
    source: str
    project: str
    time: float
    session: str


class Finding(NamedTuple):
    original_id: int
    ref: str
    last_used: float
    holding: Holding
    turn: Turn | None
    heading: str
    passage: Passage
    is_foreign: bool = False  # not from the asking agent's own history
    is_masked: bool = False

    @property
    def speaker(self) -> str:
        if not self.turn:
            return ""
        role = "output" if self.turn.role == "result" else self.turn.role
        return f"{role}, {self.turn.detail}" if self.turn.detail else role


def read_findings(chunk_ids: list[int], query: Query, scope: Scope, read: Read) -> list[Finding]:
    episodes, (held, values) = Episodes(), scope.holdings

    @cache  # many chunks are of one text
    def origin_of(original_id: int, kind: str) -> tuple[Holding, Turn | None]:
        holding = Holding(*database.execute_sql(_HOLDING.format(held), (original_id, *values)).fetchone())
        return holding, None if kind == "episode" else episodes.turn_of(original_id, held, tuple(values))

    def finding_of(row: tuple[Any, ...]) -> Finding:
        original_id, ref, kind, size, last_used, start, end, line, heading, is_code = row
        holding, turn = origin_of(original_id, kind)
        if kind == "episode":
            turn = episodes.turn_at(original_id, start)
        if turn and not turn.call:
            holding = holding._replace(source="")  # the hit is labelled by its speaker instead
        elif turn and kind == "episode":
            holding, heading = holding._replace(source=turn.call), ""

        with_previous_byte = read(original_id, max(start - 1, 0), end)
        text = with_previous_byte[start - end :] if end > start else b""
        edges = (not start or with_previous_byte.startswith(b"\n"), end == size or text.endswith(b"\n"))
        source = f"{holding.source} {turn.detail if turn else ''}"
        passage = Passage(Chunk(start, line, heading, is_code, text), query, edges, source)
        return Finding(original_id, ref, last_used, holding, turn, heading, passage)

    return list(map(finding_of, database.execute_sql(_CHUNKS, (json.dumps(chunk_ids),)).fetchall()))


class Showing:
    """What one reader is shown in one search. Its findings often share a text, which is checked once."""

    def __init__(self, reader: Reader, read: Read) -> None:
        self._read = read
        self._may_search = cache(reader.may_search)
        self._owns = cache(reader.owns)
        self._masked = cache(masked)

    def of(self, finding: Finding) -> Finding | None:
        """With keys masked, unless the reader owns it. None if its rules forbid it, or only a key matched."""
        if not self._may_search(finding.original_id, finding.turn.call if finding.turn else ""):
            return None
        if self._owns(finding.ref):
            return finding
        passage, text = finding.passage, _masked_text(finding, self._read)
        if text != passage.text and not (passage := passage.with_text(text)).score:
            return None
        return finding._replace(
            holding=finding.holding._replace(source=self._masked(finding.holding.source)),
            heading=self._masked(finding.heading),
            passage=passage,
            is_foreign=True,
            is_masked=passage is not finding.passage,
        )


def _masked_text(finding: Finding, read: Read) -> str:
    chunk = finding.passage.chunk
    start = max(chunk.start - SURROUNDINGS, 0)
    surrounded = read(finding.original_id, start, chunk.end + SURROUNDINGS)
    before, after = surrounded[: chunk.start - start], surrounded[chunk.end - start :]
    return masked(finding.passage.text, before.decode(errors="replace"), after.decode(errors="replace"))
