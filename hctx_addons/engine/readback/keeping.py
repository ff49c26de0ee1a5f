"""Storing what no fold holds: a conversation's opening, its newest steps and the model's last reply."""

from typing import NamedTuple

from hctx_addons.engine import reasons
from hctx_addons.engine.attempt import Attempt
from hctx_addons.engine.history.history import History, MessageFacts, same_results
from hctx_addons.engine.history.step import Step, make_step
from hctx_addons.engine.readback.titles import steps_for_title, title_of
from hctx_addons.engine.summary.archive import Archive
from hctx_addons.engine.wire.base import Wire
from hctx_addons.engine.wire.body import load
from hctx_addons.engine.wire.replies import items_in
from hctx_core.index import transcripts
from hctx_core.index.transcripts import Page, Transcript


class LastRequest(NamedTuple):
    """It has all that earlier requests of its conversation had, so only the latest need be stored.

    It waits in memory for that, so it holds a copy of what will be stored rather than the whole request.
    """

    wire: Wire
    fields: bytes  # the body without its history
    entries: list[MessageFacts]
    items: dict[int, bytes]  # by their place in the history
    folded: range  # page numbers
    transcript: Transcript  # without its title
    reply: bytes  # empty unless it succeeded

    @classmethod
    def of(cls, attempt: Attempt, reply: bytes, time: float) -> "LastRequest | None":
        if not (attempt.reading and attempt.state) or attempt.reason == reasons.PAUSED:
            return None
        request, history, state = attempt.reading.request, attempt.reading.history, attempt.state
        if not (reply or history.length):  # each retry of an opening is a new conversation
            return None
        first, cut = (attempt.fold.first, attempt.fold.cut) if attempt.fold else (0, 0)
        starts, body = history.starts, request.body
        places = [*range(starts[first]), *range(starts[cut], len(history.entries))]
        places += [at for step in steps_for_title(history) for at in range(starts[step], starts[step + 1])]
        names = request.caller.session, state.conversation, request.project, request.caller.client
        return cls(
            request.wire,
            body.rebuilt(body.fields, []),
            history.entries,
            {at: bytes(body.items[at]) for at in places},
            range(first + 1, cut + 1),
            Transcript(*names, "", state.fold_ref if attempt.fold else None, history.length, time),
            reply,
        )

    @property
    def size(self) -> int:
        return len(self.fields) + sum(map(len, self.items.values())) + len(self.reply)

    def store(self) -> None:
        history = History(self.entries, lambda at: self.wire.read(load(self.items[at])))
        transcript = self.transcript._replace(title=title_of(history))
        stored = {page.number: page for page in transcripts.pages_of(transcript)}
        archive, pages = Archive(), []
        for number in (number for number in range(history.length + 1) if number not in self.folded):
            marks = _marks(history, number)
            # A result that the client has cleared since stays as we first saw it.
            if number in stored and same_results(stored[number].mark.split(), marks):
                pages.append(stored[number])
            else:
                step = history.step(number - 1) if number else history.opening_as_step()
                pages.append(Page(number, " ".join(marks), archive.episode([step])))
        if reply := self._closing_reply():
            pages.append(Page(history.length + 1, "", archive.episode([reply])))
        transcripts.save(transcript, pages, archive.originals.values())

    def _closing_reply(self) -> Step | None:
        """None for a reply with calls: the next request brings that one, with their results."""
        items = items_in(self.wire, self.wire.body(self.fields), self.reply)
        step = make_step(self.transcript.steps, map(self.wire.read, items))
        return step if step.said and not step.exchanges else None


def _marks(history: History, number: int) -> list[str]:
    """A hash of all that was said up to the end of this step, and one of each of its results."""
    last = history.entries[max(0, history.starts[number] - 1)]
    return [last.chain.outline.hex(), *(history.result_marks(number - 1, number) if number else ())]
