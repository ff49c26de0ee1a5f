"""A search from question to answer."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache

from peewee import OperationalError

from hctx_core.digest.excerpt import clip
from hctx_core.digest.terminal import clean
from hctx_core.index import contexts, originals, transcripts
from hctx_core.index.database import database
from hctx_core.index.originals import Read
from hctx_core.memory.spool import drain
from hctx_core.reader import MASKED_NOTE, Reader, note_disclosed
from hctx_core.search import vocabulary
from hctx_core.search.candidates import candidates, fuse
from hctx_core.search.findings import Finding, Showing, read_findings
from hctx_core.search.indexing import catch_up
from hctx_core.search.outlines import SEPARATOR
from hctx_core.search.parts import Line
from hctx_core.search.query import read_query
from hctx_core.search.ranking import best_first
from hctx_core.search.repeats import Seen, newest_first, seen_in_view, steps_for_events
from hctx_core.search.scope import Matcher, Scope

DEFAULT_LIMIT = 5
HIGHEST_LIMIT = 1000
_PASSAGE_BYTES = (800, 500, 400, 300)  # by rank; the last is for all the rest
_DAY = 86_400  # being found counts as use, for retention, but is noted no more often than this
_OWN_NUMBER = re.compile(r" *\d+(?:\t|→|\||:(?!\d\d\b)|-(?!\d))")  # from a client, `cat -n` or `grep -n`


@dataclass(frozen=True)
class Hit:
    ref: str
    label: str
    source: str
    project: str
    time: float
    session: str
    step: int | None  # in its conversation, if it is history; 0 is the opening
    speaker: str
    heading: str
    lines: list[Line]
    best_line: int  # its number
    is_masked: bool
    is_outdated: bool  # this part of the file was read again later
    is_foreign: bool  # not from the history of the agent that asks
    conversation: str
    title: str  # of that conversation


class Hits(list[Hit]):
    """The best first."""

    def __init__(self, caveats: list[str]) -> None:
        self.caveats = caveats  # about the whole query, such as a word that was not found
        self.in_view = 0  # matches that were left out, since the asker still sees them


def search(
    text: str,
    scope: Scope,
    limit: int = DEFAULT_LIMIT,
    room: tuple[int, ...] = _PASSAGE_BYTES,
    reader: Reader | None = None,
) -> Hits:
    """Any text is a valid query. `room` is the bytes for each hit, by rank. No `reader` means the user."""
    drain()
    catch_up()
    hits, shown = _find(text, scope, limit, room, reader)
    for ref in {finding.ref for finding in shown if finding.last_used < time.time() - _DAY}:
        with suppress(OperationalError):  # a full disk must not stop a search
            originals.touch(ref)
    if foreign := [f"{each.ref} {each.passage.text}" for each in shown if each.is_foreign]:
        note_disclosed(" ".join(foreign))
    return hits


def rehearse(scope: Scope, reader: Reader) -> None:
    """Loads the vocabulary and prepares this thread's statements, which takes longer than a search does.

    It writes nothing.
    """
    describe_hits(_find(vocabulary.current().sample(), scope, DEFAULT_LIMIT, _PASSAGE_BYTES, reader)[0])


def _find(
    text: str, scope: Scope, limit: int, room: tuple[int, ...], reader: Reader | None
) -> tuple[Hits, list[Finding]]:
    if reader:
        scope = replace(scope, in_view=reader.conversations)
    with database.atomic():  # one view of the index, whatever is deleted meanwhile
        matcher = Matcher(scope)
        query = read_query(text, matcher)
        current = _current_conversation(scope, reader)
        found = candidates(query, matcher, limit)
        if current:
            within = candidates(query, Matcher(replace(scope, refs=tuple(current))), limit)
            found = fuse([(1.0, within), (1.0, found)], steepness=10)
        read = originals.remembering_read()
        ranked = best_first(read_findings(found, query, scope, read), current)
        hits = Hits(query.caveats())
        return hits, list(_choose(ranked, hits, limit, room, reader, read))


def _current_conversation(scope: Scope, reader: Reader | None) -> set[str]:
    """The references of what was folded of the asker's conversation or, for the user, of the latest one."""
    if scope.refs:
        return set()
    folds = reader.folds if reader else contexts.latest_fold(scope.projects)
    return set(originals.refs_under(list(folds))) if folds else set()


def _choose(
    ranked: list[Finding], hits: Hits, limit: int, room: tuple[int, ...], reader: Reader | None, read: Read
) -> Iterator[Finding]:
    """Fills `hits`, and yields the finding behind each."""
    shown, in_view, unspent = Seen(), seen_in_view(reader.in_view() if reader else ""), 0
    showing, conversation_holding = reader and Showing(reader, read), cache(transcripts.holding)
    for found, is_outdated in newest_first(steps_for_events(ranked)):
        if len(hits) == limit:
            break
        if not (finding := showing.of(found) if showing else found):
            continue
        budget = room[min(len(hits), len(room) - 1)] + unspent
        lines = finding.passage.lines(budget)
        if not lines or shown.has(lines, finding.passage.best_line.text):
            continue
        shown.add(lines)
        if in_view.has_all(lines) or (reader and _is_recent_event(finding, reader)):
            hits.in_view += 1
            continue
        unspent = min(max(budget - sum(len(line.text.encode()) + 6 for line in lines), 0), room[-1])
        step = finding.turn.step if finding.turn else None
        about = *finding.holding, step, finding.speaker, finding.heading
        notes = finding.is_masked, is_outdated, finding.is_foreign
        within = conversation_holding(finding.original_id, finding.holding.project, finding.holding.session)
        named = (within.conversation, within.title) if within else ("", "")
        hits.append(Hit(finding.ref, *about, lines, finding.passage.best_line.number, *notes, *named))
        yield finding


def _is_recent_event(finding: Finding, reader: Reader) -> bool:
    """What hooks noted of the present context is either still in view, or is found as a folded step."""
    is_own_event = finding.holding.label == "sandbox/session-event" and not finding.is_foreign
    return is_own_event and reader.in_view_since is not None and finding.holding.time > reader.in_view_since


def describe_hits(
    hits: Hits, *, with_project: bool = False, with_time: bool = False, with_titles: bool = False
) -> str:
    """Every quoted line starts with its number or a bar, so that stored text cannot pass for ours.

    An agent gets the titles of other conversations only.
    """
    rows = list(hits.caveats) if hits or hits.in_view else ["No matches."]
    if hits.in_view:
        rows.append(f"Left out, since it is still in your context: {hits.in_view} of the matches")
    for hit in hits:
        numbered = _has_own_numbers(hit.lines)
        when = datetime.fromtimestamp(hit.time).strftime("%Y-%m-%d %H:%M") if with_time else ""
        whose = " of another conversation" if hit.is_foreign else ""
        place = f"step {hit.step}" if hit.step else "opening"
        header = [
            f"[{hit.label}]" if hit.step is None else f"[{place}{whose}, {hit.speaker}]",
            hit.ref,
            f"lines {hit.lines[0].number}-{hit.lines[-1].number}" if numbered else "",
            when,
            SEPARATOR.join(filter(None, [_brief(hit.source), _brief(hit.heading.split(SEPARATOR)[-1])])),
            "(read again later)" if hit.is_outdated else "",
            f"(from {clip(hit.title, 60)!r})" if hit.title and (with_titles or hit.is_foreign) else "",
            f"(in {hit.project or 'an unknown project'})" if with_project else "",
        ]
        rows.append(" ".join(filter(None, header)))
        rows += [f"| {text.lstrip()}" if numbered else f"{number}: {text}" for number, text in hit.lines]
    if any(hit.is_masked for hit in hits):
        rows.append(MASKED_NOTE)
    return "\n".join(rows)


def _has_own_numbers(lines: list[Line]) -> bool:
    texts = [line.text for line in lines if not line.text.strip().isdigit()]
    return sum(bool(_OWN_NUMBER.match(text)) for text in texts) > len(texts) / 2


def _brief(name: str) -> str:
    name = " ".join(clean(name).split())
    return name if len(name) <= 60 else f"{name[:15]}…{name[-44:]}"
