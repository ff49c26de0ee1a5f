"""The agent that searches or opens what is stored, and what it may be shown.

Its own history comes back as it was. In any other, what looks like a key is masked. What its client's rules
forbid it to read is not searched, and is opened only from its own history.
"""

import json
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hctx_core.index.database import INDEX_ERRORS, database
from hctx_core.original import REF
from hctx_core.rules.policy import Policy, Refused

MASKED_NOTE = "[What looks like a key is masked, except in text that is known to be from your own history.]"

_OWNS = """WITH RECURSIVE above(id) AS (
        SELECT id FROM original WHERE ref = :ref UNION SELECT parent_id FROM link JOIN above ON child_id = id)
    SELECT 1 FROM above JOIN original USING (id)
    WHERE ref IN (SELECT value FROM json_each(:folds)) OR EXISTS (SELECT 1 FROM holding
        WHERE original_id = above.id
            AND session != '' AND session IN (SELECT value FROM json_each(:sessions)))"""
_UNDISCLOSED_OUTPUT = """SELECT 1 FROM original JOIN holding ON original_id = original.id
    WHERE ref = ? AND NOT disclosed AND project = ? AND label LIKE 'sandbox/%'
        AND session != '' AND instr(session, ?) = 1"""
_NAMES = """SELECT title FROM original WHERE id = :id UNION SELECT source FROM holding WHERE original_id = :id
    UNION SELECT location FROM origin JOIN holding ON holding.id = holding_id WHERE original_id = :id"""
_QUOTED_OR_WORD = re.compile(r"""(?=["']([^"']+)["'])|([^\s"'`;|&<>(),=]+)""")
_LINE_RANGE = re.compile(r"(?: \w+=\S+| \d+)+$")


@dataclass(frozen=True)
class Reader:
    project: str  # empty if it may see no project
    sessions: tuple[str, ...] = ()
    folds: tuple[str, ...] = ()  # the folds in its requests
    conversations: tuple[str, ...] = ()  # it is one of these, and sees that one's unfolded steps
    # If its session may have been stored under another id before: the start of that id.
    earlier_name: str | None = None
    folder: Path = Path()  # where it works
    rules: Callable[[], Policy] = Policy
    in_view: Callable[[], str] = str  # text that is known to be in its context
    in_view_since: float | None = None  # all that its session did since this time is in view, or folded

    def owns(self, ref: str) -> bool:
        """Whether the text is part of its own history."""
        values = {"ref": ref, "folds": json.dumps(self.folds), "sessions": json.dumps(self.sessions)}
        return bool(database.execute_sql(_OWNS, values).fetchall())

    def may_have_been_given(self, ref: str) -> bool:
        """Whether it is an output of its session under an earlier id.

        If no search ever showed the reference, the agent can only have it from its own history.
        """
        if self.earlier_name is None:
            return False
        return bool(
            database.execute_sql(_UNDISCLOSED_OUTPUT, (ref, self.project, self.earlier_name)).fetchall()
        )

    @property
    def has_rules(self) -> bool:
        return bool(self._policy.reads)

    def check_source(self, original_id: int, calls: Iterable[str]) -> None:
        """Raises `Refused` if the text, or one of these calls, came from a file that it may not read."""
        if not self.has_rules:
            return
        names = [
            name for (name,) in database.execute_sql(_NAMES, {"id": original_id}) if isinstance(name, str)
        ]
        self._check_names([*names, *calls])

    def may_search(self, original_id: int, call: str) -> bool:
        try:
            self.check_source(original_id, [call])
        except Refused:
            return False
        return True

    def may_see_call(self, call: str) -> bool:
        try:
            self._check_names([call] if self.has_rules else [])
        except Refused:
            return False
        return True

    def _check_names(self, names: Iterable[str]) -> None:
        for path in {path for name in set(names) for path in self._paths_in(name)}:
            with suppress(OSError, ValueError):  # no file can have such a name
                self._policy.check_read(path)

    @cached_property
    def _policy(self) -> Policy:
        return self.rules()

    def _paths_in(self, call: str) -> Iterable[str]:
        """Each file that a call could name, as text: a search checks dozens, and pathlib is slow.

        Every tail of a path counts, since the call may have run in a worktree, before a move or after a `cd`.
        """
        words = [quoted or word for quoted, word in _QUOTED_OR_WORD.findall(call)]
        with_spaces = [call, _LINE_RANGE.sub("", call.partition(" ")[2])]
        for word in (*words, *with_spaces):
            if re.search(r"[./\\]", word) and len(word) < 1000:
                with suppress(RuntimeError):  # an unknown `~name`
                    parts = Path(word).expanduser().parts
                    yield from (self._inside(*parts[at:]) for at in range(len(parts)))
            elif word in words and os.path.lexists(self._inside(word)):
                yield self._inside(word)

    def _inside(self, *parts: str) -> str:
        return os.path.join(self.folder, *parts)  # noqa: PTH118


def note_disclosed(text: str) -> None:
    """Marks its references as shown to another agent. From then on, knowing one does not prove owning it."""
    refs = json.dumps(REF.findall(text))
    chosen = "NOT disclosed AND ref IN (SELECT value FROM json_each(?))"
    if database.execute_sql(f"SELECT 1 FROM original WHERE {chosen}", (refs,)).fetchall():
        with suppress(*INDEX_ERRORS), database.atomic("IMMEDIATE"):  # a full disk must not stop a search
            database.execute_sql(f"UPDATE original SET disclosed = 1 WHERE {chosen}", (refs,))
