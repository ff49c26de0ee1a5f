"""All that the index has of one conversation, in order."""

from collections.abc import Iterator
from typing import NamedTuple

from hctx_addons.engine.conversations import text_at
from hctx_addons.engine.fold import Fold, unpack
from hctx_addons.engine.readback.entries import Utterance, entries_under
from hctx_core.index import originals, transcripts
from hctx_core.index.activity import Conversation
from hctx_core.index.transcripts import Page


class Kept(NamedTuple):
    steps: int
    opening: list[Page]  # with any steps before the fold; empty if only folded steps were stored
    fold: Fold | None
    newest: list[Page]  # the last may be the model's closing reply, numbered `steps + 1`
    fold_is_gone: bool  # it had one, which retention or a purge has removed

    def step_numbers(self) -> set[int]:
        """Those of the steps that are stored, folded or not. 0 is the opening."""
        folded = range(self.fold.first + 1, self.fold.cut + 1) if self.fold else ()
        return {page.number for page in (*self.opening, *self.newest)}.union(folded)

    def entries(self) -> Iterator[Utterance]:
        folded = [summary.ref for summary in self.fold.summaries] if self.fold else []
        for ref in (*(page.ref for page in self.opening), *folded, *(page.ref for page in self.newest)):
            yield from entries_under(ref)


def kept(conversation: Conversation) -> Kept:
    transcript = transcripts.find(conversation.session, conversation.id)
    # It may have gone on while keeping was off or paused.
    if transcript and transcript.time < conversation.time and transcript.steps != conversation.steps:
        ref, steps = conversation.fold, conversation.steps
    else:
        ref, steps = (transcript or conversation).fold, (transcript or conversation).steps
    fold = unpack(ref, text_at) if ref and originals.exists(ref) else None
    pages = transcripts.pages_of(transcript) if transcript else []
    first, cut = (fold.first, fold.cut) if fold else (0, 0)
    opening = [page for page in pages if page.number <= first]
    return Kept(steps, opening, fold, [page for page in pages if page.number > cut], bool(ref and not fold))
