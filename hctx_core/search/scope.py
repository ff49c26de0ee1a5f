"""Which part of the index a search may see, and the queries that stay inside it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from hctx_core.index.database import database
from hctx_core.index.originals import UNLISTED
from hctx_core.index.projects import OTHER_ACCOUNT
from hctx_core.index.transcripts import NOT_UNFOLDED_IN
from hctx_core.text import well_formed

_MOST_COUNTED = 20_000  # a term in more chunks than this is simply common
_HEADING_WEIGHT = 2.0
_MATCHING = "chunk_terms MATCH ? AND chunk_terms.rowid BETWEEN ? AND ?"
_IDS_OF_REFS = "SELECT id FROM original WHERE ref IN (SELECT value FROM json_each(?))"
_AMONG_IDS = "original_id IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class Scope:
    projects: tuple[str, ...] | None  # None: every project
    session: str = ""
    area: Literal["", "sandbox", "compression"] = ""
    source: str = ""  # part of a source's name
    refs: tuple[str, ...] = ()
    content_type: Literal["", "code", "prose"] = ""
    with_other_accounts: bool = True
    in_view: tuple[str, ...] = ()  # conversations whose unfolded steps the asker still sees

    @cached_property
    def holdings(self) -> tuple[str, list[Any]]:
        """A condition on the table `holding`, with its values."""
        # The plus keeps SQLite from walking a whole project's holdings for each chunk.
        conditions = {
            "+project IN (SELECT value FROM json_each(?))": self.projects is not None
            and json.dumps(self.projects),
            "+project != ?": not self.with_other_accounts and OTHER_ACCOUNT,
            "+session = ?": self.session,
            "instr(label, ?) = 1": self.area,
            "instr(lower(source), lower(?))": well_formed(self.source),
            f"+holding.original_id IN ({_IDS_OF_REFS})": self.refs and json.dumps(self.refs),
            NOT_UNFOLDED_IN: self.in_view and json.dumps(self.in_view),
        }
        chosen = {condition: value for condition, value in conditions.items() if value}
        return " AND ".join(["label != ?", *chosen]), [UNLISTED, *chosen.values()]


class Matcher:
    """Runs full-text expressions for one search."""

    def __init__(self, scope: Scope) -> None:
        if scope.refs:  # a conversation has thousands, so they are looked up once for all expressions
            query = f"SELECT json_group_array(id) FROM ({_IDS_OF_REFS})"
            (ids,) = database.execute_sql(query, (json.dumps(scope.refs),)).fetchone()
            held, values = replace(scope, refs=()).holdings
            held, values = f"{held} AND +holding.{_AMONG_IDS}", [*values, ids]
            bounds = database.execute_sql(f"SELECT min(id), max(id) FROM chunk WHERE {_AMONG_IDS}", (ids,))
        else:
            held, values = scope.holdings
            bounds = database.execute_sql("SELECT (SELECT min(id) FROM chunk), (SELECT max(id) FROM chunk)")
        first, last = (bound or 0 for bound in bounds.fetchone())
        self.chunk_count: int = last - first + 1
        self._bounds, self._values = (first, last), (first, last, *values)
        content = {"": "1", "code": "is_code", "prose": "NOT is_code"}[scope.content_type]
        self._visible = f"""FROM chunk_terms CROSS JOIN chunk ON chunk.id = chunk_terms.rowid
            WHERE {_MATCHING} AND {content}
            AND EXISTS (SELECT 1 FROM holding WHERE holding.original_id = chunk.original_id AND {held})"""

    def count(self, expression: str) -> int:
        """How many chunks match, in or out of scope: a measure of how telling it is."""
        query = f"SELECT count(*) FROM (SELECT 1 FROM chunk_terms WHERE {_MATCHING} LIMIT {_MOST_COUNTED})"
        return int(database.execute_sql(query, (expression, *self._bounds)).fetchone()[0])

    def finds(self, expression: str) -> bool:
        query = f"SELECT 1 {self._visible} LIMIT 1"
        return bool(database.execute_sql(query, (expression, *self._values)).fetchall())

    def newest(self, expression: str, most: int) -> list[int]:
        query = f"SELECT chunk.id {self._visible} ORDER BY chunk_terms.rowid DESC LIMIT ?"
        return [chunk_id for (chunk_id,) in database.execute_sql(query, (expression, *self._values, most))]

    def best(self, expression: str, most: int, among_newest: int) -> list[int]:
        """Chunks in order of BM25."""
        query = f"""SELECT id FROM (
                SELECT chunk.id, bm25(chunk_terms, {_HEADING_WEIGHT}, 1) AS score {self._visible}
                ORDER BY chunk_terms.rowid DESC LIMIT ?)
            ORDER BY score, id DESC LIMIT ?"""
        rows = database.execute_sql(query, (expression, *self._values, among_newest, most))
        return [chunk_id for (chunk_id,) in rows]


def any_of(terms: Iterable[str]) -> str:
    """Terms hold only letters and digits, so quoting is enough to keep them from being operators."""
    return "(" + " OR ".join(f'"{term}"' for term in terms) + ")"
