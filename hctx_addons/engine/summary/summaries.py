"""Which steps become an episode, and which episodes a chapter.

New episodes are appended, so that the cache holds for all before them. When they pass a ceiling, all but the
newest are merged into one chapter that keeps less. A merge reads only the notes that it merges.
"""

import math
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from hctx_addons.engine.fold import Summary
from hctx_addons.engine.history.history import History
from hctx_addons.engine.history.step import Step
from hctx_addons.engine.summary import fading, outdated
from hctx_addons.engine.summary.archive import Archive
from hctx_addons.engine.summary.change_notes import file_histories
from hctx_addons.engine.summary.code_lines import words_in
from hctx_addons.engine.summary.episode import made_edits, notes_on
from hctx_addons.engine.summary.handed_in import HandedIn, handed_in_during, with_handed_in
from hctx_addons.engine.summary.notes import Note, decoded, encoded, one_line, written
from hctx_addons.engine.summary.root import ROOT, shortened
from hctx_core.original import REF

EPISODE_STEPS = 40  # the most in one episode, so that opening it stays cheap
# Bytes. In a small window, each is a share of the room instead.
EPISODE_SIZE = 20_000  # of what may fade in one episode
CEILING = 104_000  # of what may fade in all summaries but the newest
WORDS_SIZE = 80_000  # of the user's words
NOTICES_SIZE = 8000  # of the client's notices that we keep whole
# A merge has everything cached anew, so it must leave room for many episodes to come.
_AFTER_MERGE = 0.7  # of the ceiling
_WORDS_LEEWAY, _NOTICES_LEEWAY = 1.25, 3  # these multiples of their sizes call for a merge too
MOST_SUMMARIES = 24


class Draft(NamedTuple):
    summary: Summary
    notes: list[Note]


class SummaryWriter:
    def __init__(self, history: History, cut: int, root: str, room: int, archive: Archive) -> None:
        self._history, self._cut, self._root, self._archive = history, cut, root, archive
        self._episode_size, self._ceiling = min(EPISODE_SIZE, room // 16), min(CEILING, room // 6)
        self._words_size, self._notices_size = min(WORDS_SIZE, room // 6), min(NOTICES_SIZE, room // 30)

    def extended(self, summaries: tuple[Summary, ...]) -> tuple[Summary, ...]:
        drafts = self._drafts_of(summaries)
        first = summaries[-1].end if summaries else self._history.first_foldable()
        for start, end, handed_in in self._runs(first):
            steps = self._history.steps(start, end)
            # The texts stay as they are, for the cache. The next merge shows the difference.
            drafts = [each._replace(notes=outdated.without_old_code(each.notes, steps)) for each in drafts]
            drafts.append(self._episode(drafts, steps, handed_in))
            drafts = self._merged(drafts)
        newest = outdated.newest_rules(_notes_of(drafts))
        return tuple(
            self._finished(draft, outdated.without_old_rules(draft.notes, newest)) for draft in drafts
        )

    def _drafts_of(self, summaries: tuple[Summary, ...]) -> list[Draft]:
        if all(summary.notes for summary in summaries):
            return [Draft(summary, decoded(summary.notes)) for summary in summaries]
        # Summaries that 0.2.0 wrote have no notes. The client's history gives them, and the references stay.
        drafts: list[Draft] = []
        for start, end, handed_in in self._runs(summaries[0].first, summaries[-1].end):
            drafts = self._merged(
                [*drafts, self._episode(drafts, self._history.steps(start, end), handed_in)]
            )
        return [self._chapter(drafts, stands_for=list(summaries))]

    def _runs(self, first: int, last: int | None = None) -> Iterator[tuple[int, int, HandedIn | None]]:
        """The new episodes. One ends where the model handed in its own summary of it."""
        last = last or self._cut
        for handed_in in [*handed_in_during(self._history.steps(first, self._history.length)), None]:
            end = min(last, handed_in.step + 1) if handed_in else last
            count = math.ceil((end - first) / EPISODE_STEPS)
            bounds = [first + (end - first) * number // count for number in range(count)]
            yield from ((start, stop, handed_in) for start, stop in pairwise([*bounds, end]))
            first = end

    def _episode(self, drafts: list[Draft], steps: list[Step], handed_in: HandedIn | None) -> Draft:
        history, archive, earlier = self._history, self._archive, _notes_of(drafts)
        first, end = steps[0].number, steps[-1].number + 1
        known = {each.key: each.detail for each in earlier if each.kind == "change"}
        histories = file_histories(made_edits(steps), known, archive)
        talk = _words_spoken(history.steps(first, min(history.length, end + EPISODE_STEPS)))
        notes = notes_on(steps, histories, archive, partial(shortened, root=self._root), talk, earlier)
        notes = outdated.without_repeats(outdated.without_old_code(notes, steps), earlier)
        notes = outdated.without_known_rules(notes, earlier)
        if handed_in:
            notes = with_handed_in(notes, handed_in, earlier)
        notes = fading.faded(notes, self._episode_size, end, earlier)
        ref = archive.episode(steps, self._made_for(notes))
        marks = " ".join(history.result_marks(first, end))
        summary = Summary(ref, "", first, end, False, marks)
        return self._draft(summary, notes, names_root=not any(map(_names_root, drafts)))

    def _merged(self, drafts: list[Draft]) -> list[Draft]:
        *old, newest = drafts
        notes = _notes_of(old)
        is_too_much = (
            fading.fading_size(notes) > self._ceiling
            or fading.lasting_size(notes, "user") > self._words_size * _WORDS_LEEWAY
            or fading.lasting_size(notes, "notice") > self._notices_size * _NOTICES_LEEWAY
            or len(old) > MOST_SUMMARIES
        )
        return [self._chapter(old), newest] if is_too_much and len(old) > 1 else drafts

    def _chapter(self, parts: list[Draft], stands_for: list[Summary] | None = None) -> Draft:
        merged = stands_for or [part.summary for part in parts]
        mentioned = self._made_for(_notes_of(parts)) if stands_for else []
        ref, end = self._archive.chapter(merged, mentioned), merged[-1].end
        notes = outdated.without_repeats(_notes_of(parts), [])
        notes = fading.faded(notes, int(self._ceiling * _AFTER_MERGE), end, earlier=[])
        notes, _ = fading.newest_within(notes, "notice", self._notices_size)
        notes = fading.words_within(notes, self._words_size, ref)
        marks = " ".join(filter(None, (summary.result_marks for summary in merged)))
        return self._draft(Summary(ref, "", merged[0].first, end, True, marks), notes, names_root=True)

    def _made_for(self, notes: list[Note]) -> list[str]:
        """The references in these notes. The page must lead to each, or retention would take it."""
        texts = (text for each in notes for text in (each.detail, *(piece.text for piece in each.pieces)))
        refs = {ref for text in texts for ref in REF.findall(text)}
        return sorted(refs.intersection(self._archive.originals))

    def _draft(self, summary: Summary, notes: list[Note], names_root: bool) -> Draft:
        layer, body = "chapter" if summary.is_chapter else "episode", written(notes)
        where = f", {ROOT} is {one_line(self._root[:-1], 200)}" if self._root and names_root else ""
        heading = f"<{layer} {summary.ref} steps {summary.first + 1}-{summary.end}{where}>"
        text = "\n".join(filter(None, [heading, body, f"</{layer}>"]))
        return Draft(summary._replace(text=text), notes)

    def _finished(self, draft: Draft, notes: list[Note]) -> Summary:
        if len(notes) < len(draft.notes):  # a newer copy of its rules has come
            draft = self._draft(draft.summary, notes, _names_root(draft))
        return draft.summary._replace(notes=encoded(draft.notes))


def _names_root(draft: Draft) -> bool:
    return ROOT in draft.summary.text.partition("\n")[0]


def _notes_of(drafts: list[Draft]) -> list[Note]:
    return [each for draft in drafts for each in draft.notes]


def _words_spoken(steps: list[Step]) -> frozenset[str]:
    return frozenset(word for step in steps for text in step.talk for word in words_in(text[:6000]))
