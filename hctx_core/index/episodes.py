"""Who said what in a stored episode, and in which step."""

import re
from functools import lru_cache
from typing import NamedTuple

from hctx_core.index import originals
from hctx_core.index.database import database

# No stored text can forge one of these: the fold stores such a text apart, under a reference of its own.
HEADING = re.compile(r"(?m)^(?:## step (\d+)|### (assistant|user|client|call|result)(?:: (.*)| \((.*)\))?)\n")
_HEADING_IN_BYTES = re.compile(HEADING.pattern.encode())
_ARGUMENT = re.compile(r"^([\w.\[\]-]+):[ \n](.+)", re.M)
_DIGEST = re.compile(r"\[.*: ctx://\w+\]")  # stands for a long argument
_NAMES_SUBJECT = re.compile(r"(?i)path|file|command|cmd|pattern|query|url")


class Turn(NamedTuple):
    """One speaker's part of a step. It is bytes `start:end` of the episode, without its heading."""

    step: int
    role: str  # user, assistant, client, call or result
    detail: str  # such as "thinking" or "failed"
    call: str  # for a call and its result: the tool, and what it was about
    start: int
    end: int


def turns_in(episode: bytes) -> list[Turn]:
    headings = list(_HEADING_IN_BYTES.finditer(episode))
    ends = [*(heading.start() for heading in headings[1:]), len(episode)]
    turns, step, call = [], 0, ""
    for heading, end in zip(headings, ends, strict=False):
        number, role, tool, detail = (group.decode(errors="replace") for group in heading.groups(b""))
        if number:
            step = int(number)
            continue
        if role == "call":
            arguments = episode[heading.end() : end].decode(errors="replace")
            call = f"{tool} {_subject(arguments)}".strip()
        elif role != "result":
            call = ""
        turns.append(Turn(step, role, detail, call, heading.end(), end))
    return turns


def _subject(arguments: str) -> str:
    """The first line of each argument that names a file or command, or else of the first argument."""
    found = [(key, value) for key, value in _ARGUMENT.findall(arguments) if not _DIGEST.fullmatch(value)]
    naming = [value for key, value in found if _NAMES_SUBJECT.search(key)]
    return " ".join(naming or [value for _, value in found[:1]])


@lru_cache(maxsize=64)  # searches come back to the same episodes
def _stored_turns(episode_id: int, _ref: str) -> list[Turn]:
    """The reference is part of the key, since an index that starts anew gives out the same ids again."""
    return turns_in(originals.read(episode_id))


class Episodes(dict[int, list[Turn]]):
    """The turns of each episode, read when first needed. Use it within one transaction."""

    def __missing__(self, episode_id: int) -> list[Turn]:
        found = database.execute_sql("SELECT ref FROM original WHERE id = ?", (episode_id,)).fetchone()
        self[episode_id] = _stored_turns(episode_id, *found) if found else []
        return self[episode_id]

    def turn_at(self, episode_id: int, offset: int) -> Turn | None:
        return next((turn for turn in self[episode_id] if turn.start <= offset < turn.end), None)

    def turn_of(self, text_id: int, held: str = "1", values: tuple[object, ...] = ()) -> Turn | None:
        """The latest turn that holds this text. `held` is an SQL condition on the episode's holding."""
        # An output may be stored twice under one title: in the client's wrapping, then bare. Only the first
        # link has a place in the episode, so the second (whose `end` is 0) takes that of the link before it.
        query = f"""SELECT link.parent_id, place.start FROM link
            JOIN link AS place ON place.parent_id = link.parent_id
                AND place.position = link.position - (link."end" = 0) AND place."end" > 0
            JOIN original AS text ON text.id = link.child_id
            JOIN original AS placed ON placed.id = place.child_id AND placed.title = text.title
            JOIN original AS episode ON episode.id = link.parent_id AND episode.kind = 'episode'
            WHERE link.child_id = ?
                AND EXISTS (SELECT 1 FROM holding WHERE original_id = episode.id AND {held})
            ORDER BY episode.id DESC, place.start DESC LIMIT 1"""
        found = database.execute_sql(query, (text_id, *values)).fetchone()
        return self.turn_at(*found) if found else None
