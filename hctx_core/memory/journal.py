"""One session's events in the index. Each text is searchable, and each subject keeps its newest state."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from hctx_core.index import originals
from hctx_core.index.database import database, open_index
from hctx_core.index.originals import Holder
from hctx_core.masking import masked
from hctx_core.original import Original
from hctx_core.text import well_formed

type Kind = Literal[
    "prompt", "instruction", "file", "git", "to-do list", "task", "plan", "error", "fix", "finding", "reply"
]

_SET = """INSERT INTO event SELECT :session, :kind, :subject, :line, :time, holding.id
          FROM holding JOIN original ON original.id = original_id
          WHERE ref = :ref AND project = :project AND session = :session
              AND label = :label AND source = :source
          ON CONFLICT DO UPDATE
          SET (line, time, holding_id) = (excluded.line, excluded.time, excluded.holding_id)
          WHERE excluded.time >= event.time"""
_NEWEST = """SELECT subject, line, event.time, ref FROM event
             JOIN holding ON holding.id = holding_id JOIN original ON original.id = original_id
             WHERE event.session = ? AND event.kind = ? AND event.time > ?
             ORDER BY event.time DESC, event.rowid DESC"""
_SUBJECTS = "SELECT subject FROM event WHERE session = ? AND kind = ?"
_CLOSE = "DELETE FROM event WHERE session = ? AND kind = ? AND subject = ?"


class Entry(NamedTuple):
    subject: str
    line: str  # what a snapshot shows of it
    time: float
    ref: str  # of its whole text


def newest(session: str, kind: Kind, after: float = 0) -> list[Entry]:
    """The latest first."""
    open_index()
    return [Entry(*row) for row in database.execute_sql(_NEWEST, (session, kind, after))]


@dataclass(frozen=True)
class Journal:
    """Writes the events of one hook record, which share its session and time."""

    holder: Holder
    time: float

    def note(self, kind: Kind, subject: str, line: str, text: str = "") -> None:
        holder = self.holder._replace(source=f"session {kind}")
        original = Original(_clean(text or line).encode(), title=holder.source)
        originals.store([original], holder)
        fields = {"kind": kind, "subject": _clean(subject), "line": _clean(line), "ref": original.ref}
        database.execute_sql(_SET, holder._asdict() | fields | {"time": self.time})

    def close(self, kind: Kind, subject: str) -> None:
        """It leaves the snapshot. Its text can still be found."""
        database.execute_sql(_CLOSE, (self.holder.session, kind, subject))

    def newest(self, kind: Kind, after: float = 0) -> list[Entry]:
        return newest(self.holder.session, kind, after)

    def subjects(self, kind: Kind) -> list[str]:
        return [subject for (subject,) in database.execute_sql(_SUBJECTS, (self.holder.session, kind))]

    def find(self, kind: Kind, subject: str) -> Entry | None:
        return next((entry for entry in self.newest(kind) if entry.subject == subject), None)


def _clean(text: str) -> str:
    return well_formed(masked(text))
