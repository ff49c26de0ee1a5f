"""Making the next fold from a history and the fold before it."""

from collections.abc import Iterator
from dataclasses import replace

from hctx_addons.engine.fold import Addition, Fold
from hctx_addons.engine.history.history import History
from hctx_addons.engine.history.pins import pinned_steps
from hctx_addons.engine.history.verbatim import LONG_PASTE, speeches_in
from hctx_addons.engine.schedule import Forwarded, Terms, next_cut
from hctx_addons.engine.state import Reading
from hctx_addons.engine.summary.archive import Archive
from hctx_addons.engine.summary.notes import SAID
from hctx_addons.engine.summary.root import main_folder
from hctx_addons.engine.summary.summaries import SummaryWriter
from hctx_addons.engine.wire.view import forwarded_size
from hctx_addons.engine.working_set import selection
from hctx_addons.engine.working_set.known_files import LOOK_BACK, FileTracker
from hctx_addons.engine.working_set.plans import current_plans
from hctx_addons.engine.working_set.rereads import stored_reads
from hctx_core.calls.speakers import Speaker
from hctx_core.digest.excerpt import fence

OPEN_REQUEST = 40_000  # characters of a long paste that stay whole while it is the user's latest message


def next_fold(
    reading: Reading, fold: Fold | None, terms: Terms, tool: str, archive: Archive, tracker: FileTracker
) -> Fold | None:
    """The fold that this request goes out under: a new one if it is time, or else mostly the same."""
    history, before = reading.history, reading.before
    now = Forwarded(
        cut=fold.cut if fold else history.first_foldable(),
        size=forwarded_size(history, fold),
        added=fold.added_size if fold else 0,
        carried=len(fold.working_set) if fold else 0,
    )
    new_steps = range(before.length, history.length)
    waiting = history.length < before.unfolded_until or not (new_steps or terms.cache_is_cold)
    on_hold = terms.paused or (waiting and now.size <= terms.room)
    if not on_hold and (cut := next_cut(history, now, terms)):
        files = selection.carried(tracker.of(history), cut, history.length, terms)
        # A later fold replaces a working set, while the first must also pay for having one.
        if fold or next_cut(history, now._replace(first_carried=len(files)), terms):
            return fold_at(history, fold, cut, files, terms, tool, archive)
    return fold and _with_additions(history, fold, new_steps, terms, tracker)


def fold_at(
    history: History, before: Fold | None, cut: int, files: str, terms: Terms, tool: str, archive: Archive
) -> Fold:
    """`files` is the file text that stays in view. What the fold takes out of view goes into `archive`."""
    newly_from = before.cut if before else history.first_foldable()
    # Once chosen it stays, since notes that were written under it are merged with later ones.
    root = (before and before.root) or main_folder(
        history.steps(max(newly_from, cut - LOOK_BACK), history.length)
    )
    summaries = SummaryWriter(history, cut, root, terms.room, archive).extended(
        before.summaries if before else ()
    )
    sections = [*_open_work(history, cut, terms.room), *filter(None, [files])]
    fold = Fold(
        summaries,
        "\n".join(["<working-set>", *sections, "</working-set>"]) if sections else "",
        tool,
        root,
        thinking_from=history.length if terms.binds_thinking else before.thinking_from if before else 0,
        pinned=(
            *(before.pinned if before else ()),
            *pinned_steps(history, newly_from, cut, terms.never_fold),
        ),
    )
    return replace(fold, additions=tuple(stored_reads(history, fold, range(cut, history.length))))


def _with_additions(
    history: History, fold: Fold, new_steps: range, terms: Terms, tracker: FileTracker
) -> Fold:
    """The fold, plus the folded text that steps not yet sent call for. What was sent stays as it was."""
    # The last step's results may be new even where its calls are not.
    unsent = range(min(new_steps.start, history.length - 1), history.length)
    additions = [each for each in stored_reads(history, fold, unsent) if each not in fold.additions]
    results = len(history.result_marks(history.length - 1, history.length))
    may_add = new_steps and results and not additions
    if may_add and (text := selection.added(tracker.of(history), fold, history.length, terms)):
        additions.append(Addition(history.length - 1, results - 1, text))
    return replace(fold, additions=(*fold.additions, *additions)) if additions else fold


def _open_work(history: History, cut: int, room: int) -> Iterator[str]:
    """The plans, and the request that the model is still working on if its summary had to shorten it."""
    planning = dict.fromkeys(entry.steps_through - 1 for entry in history.entries if entry.plans)
    for heading, text in current_plans(map(history.step, planning), cut):
        yield f"Your {heading}:\n{fence(text, SAID)}"
    oldest = max(history.first_foldable(), history.length - LOOK_BACK)
    for step in map(history.step, reversed(range(oldest, history.length))):
        if typed := [
            each.text for each in speeches_in(step) if each.speaker is Speaker.USER and not each.in_result
        ]:
            for text in typed if step.number < cut else ():
                if LONG_PASTE < len(text) <= min(OPEN_REQUEST, room // 10):
                    yield f"The user's latest message, whole:\n<user>\n{text}\n</user>"
            return
