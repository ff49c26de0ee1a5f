"""Making the next fold from a history and the fold before it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from hctx_addons.fold import names, working_set
from hctx_addons.fold.accounts import Account, accounts_in
from hctx_addons.fold.archive import Archive
from hctx_addons.fold.chapter import accounted_text, chapter_text
from hctx_addons.fold.episode import episode_text
from hctx_addons.fold.files import known_files
from hctx_addons.fold.history import History
from hctx_addons.fold.paths import main_folder
from hctx_addons.fold.pins import pinned_steps
from hctx_addons.fold.plans import current_plans
from hctx_addons.fold.rereads import stored_reads
from hctx_addons.fold.schedule import Terms
from hctx_addons.fold.standing import LONG_PASTE, is_standing_text
from hctx_addons.fold.state import Addition, Fold, Summary
from hctx_addons.fold.words import MODEL_MARK, Quoter, one_line
from hctx_core.digest.excerpt import fence
from hctx_core.text import to_bytes

EPISODE_STEPS = 40  # the most in one episode, so that opening it stays cheap
EPISODES_SIZE, NEWEST_EPISODES = 24_000, 1
MOST_CHAPTERS = 2
WORDS_SIZE = 80_000  # bytes for the user's words, or a sixth of the room if that is less
OPEN_REQUEST = 40_000  # characters of a long paste that stay whole while it is the user's latest message


def fold_at(
    history: History, before: Fold | None, cut: int, terms: Terms, tool: str, archive: Archive
) -> Fold:
    """Everything that the new fold takes out of view goes into `archive`."""
    recent = history.steps(max(0, history.length - working_set.LOOK_BACK), history.length)
    writer = _SummaryWriter(history, cut, main_folder(recent), terms, archive)
    summaries = writer.extended(list(before.summaries) if before else [])

    files = known_files(recent, writer.root)
    in_play = working_set.mentioned(files, history.steps(cut, history.length))
    pieces = [
        piece
        for path, file in files.items()
        for piece in working_set.pieces_of(file, cut, history.length, path in in_play)
    ]
    reach = working_set.reach_of(files.values(), history.length, terms.kept_steps)
    carried = working_set.best(pieces, working_set.THRESHOLD / reach, min(working_set.MOST, terms.room // 10))
    sections = [*_open_work(history, cut, terms.room)]
    if carried:
        sections += [_files_heading(writer.root), working_set.quoted(files, carried)]
    newly_from = before.cut if before else history.first_foldable()
    fold = Fold(
        tuple(summaries),
        "\n".join(["<working-set>", *sections, "</working-set>"]) if sections else "",
        tool,
        thinking_from=history.length if terms.binds_thinking else before.thinking_from if before else 0,
        pinned=(
            *(before.pinned if before else ()),
            *pinned_steps(history, newly_from, cut, terms.never_fold),
        ),
        shelved=tuple(sorted({piece.path for piece in set(pieces) - set(carried)})),
    )
    return replace(fold, additions=tuple(stored_reads(history, fold, range(cut, history.length))))


def with_additions(history: History, fold: Fold, new_steps: range, terms: Terms) -> Fold:
    """The fold, plus the folded text that steps not yet sent call for. What was sent stays as it was."""
    # The last step's results may be new even where its calls are not.
    unsent = range(min(new_steps.start, history.length - 1), history.length)
    additions = [
        addition for addition in stored_reads(history, fold, unsent) if addition not in fold.additions
    ]
    last = history.step(history.length - 1)
    answered = [exchange for exchange in last.exchanges if exchange.result]
    paths = working_set.mentioned(fold.shelved, [last]) if answered and new_steps else []
    if paths:
        recent = history.steps(max(0, history.length - working_set.LOOK_BACK), history.length)
        root = main_folder(recent)
        files = known_files(recent, root)
        in_view = "\n".join(
            [fold.working_set, *(addition.text for addition in (*fold.additions, *additions))]
        )
        pieces = [
            piece
            for path in paths
            if path in files
            for piece in working_set.pieces_of(files[path], fold.cut, history.length, in_play=True)
            if working_set.quoted(files, [piece]).partition("\n")[2] not in in_view
        ]
        reach = working_set.reach_of(files.values(), history.length, terms.kept_steps)
        if chosen := working_set.best(pieces, working_set.PLAY_THRESHOLD / reach, working_set.PLAY_MOST):
            text = f"[Added by HyperContext, not part of this result] {_files_heading(root)}"
            number = max(exchange.result_number for exchange in answered)
            additions.append(Addition(last.number, number, f"{text}\n{working_set.quoted(files, chosen)}"))
            fold = replace(fold, shelved=tuple(path for path in fold.shelved if path not in paths))
    return replace(fold, additions=(*fold.additions, *additions)) if additions else fold


def _files_heading(root: str) -> str:
    where = f" under {one_line(root, 200)}" if root else ""
    return f"Parts of files{where} as last shown here, with your edits applied; the disk may differ:"


def _open_work(history: History, cut: int, room: int) -> Iterator[str]:
    """The plans, and the request that the model is still working on if its summary had to shorten it."""
    planning = dict.fromkeys(entry.steps_through - 1 for entry in history.entries if entry.plans)
    for heading, text in current_plans(map(history.step, planning), cut):
        yield f"Your {heading}:\n{fence(text, MODEL_MARK)}"
    for step in map(history.step, range(history.length - 1, history.first_foldable() - 1, -1)):
        if typed := [part.text for part in step.user if part.text and not is_standing_text(part.text, step)]:
            for text in typed if step.number < cut else ():
                if LONG_PASTE < len(text) <= min(OPEN_REQUEST, room // 10):
                    yield f"The user's latest message, whole:\n<user>\n{text}\n</user>"
            if not all(text.lstrip().startswith("<system-reminder>") for text in typed):
                return


class _SummaryWriter:
    def __init__(self, history: History, cut: int, root: str, terms: Terms, archive: Archive) -> None:
        self.history, self.cut, self.root, self.archive = history, cut, root, archive
        self.words_size = min(WORDS_SIZE, terms.room // 6)
        self.episodes_size = min(EPISODES_SIZE, terms.room // 10)
        texts = [part.text for message in history.opening() for part in message.parts]
        for step in history.steps(cut, history.length):
            texts += [text for exchange in step.exchanges for text in (exchange.subject, exchange.output)]
        self.names_in_view = {name for text in texts for name in names.names_in(text)}

    def extended(self, summaries: list[Summary]) -> list[Summary]:
        """Episodes are only ever appended, until they are enough to become a chapter."""
        first = summaries[-1].end if summaries else self.history.first_foldable()
        for start, end, account in self._runs(first):
            summaries.append(self._episode(summaries, start, end, account))
            chapters = sum(summary.is_chapter for summary in summaries)
            old, newest = summaries[chapters:-NEWEST_EPISODES], summaries[-NEWEST_EPISODES:]
            if len(old) > 1 and _size(old) > self.episodes_size:
                summaries[chapters:] = [self._chapter(summaries[:chapters], old), *newest]
        chapters = sum(summary.is_chapter for summary in summaries)
        if chapters > MOST_CHAPTERS:
            summaries[:chapters] = [self._chapter([], summaries[:chapters])]
        return summaries

    def _runs(self, first: int) -> Iterator[tuple[int, int, Account | None]]:
        """The new episodes. One ends where the model handed in its own account of it."""
        for account in [*accounts_in(self.history.steps(first, self.history.length)), None]:
            end = min(self.cut, account.step + 1) if account else self.cut
            count = -(-(end - first) // EPISODE_STEPS)
            bounds = [first + (end - first) * number // count for number in range(count)]
            yield from ((start, stop, account) for start, stop in pairwise([*bounds, end]))
            first = end

    def _context(self, earlier: list[Summary]) -> tuple[Quoter, set[str]]:
        text = "\n".join(summary.text for summary in earlier)
        return Quoter(self.archive, text), self.names_in_view | set(names.names_in(text))

    def _episode(self, earlier: list[Summary], first: int, end: int, account: Account | None) -> Summary:
        steps, (quoter, seen) = self.history.steps(first, end), self._context(earlier)
        ref = self.archive.episode(steps)
        if account:
            text = accounted_text(ref, steps, self.root, quoter, account)
        else:
            text = episode_text(
                ref, steps, self.root, quoter, self.archive, seen, self.history.size(first, end)
            )
        return Summary(ref, text, first, end, False, " ".join(self.history.result_marks(first, end)))

    def _chapter(self, earlier: list[Summary], parts: list[Summary]) -> Summary:
        first, end, (quoter, seen) = parts[0].first, parts[-1].end, self._context(earlier)
        ref = self.archive.chapter(parts)
        text = chapter_text(ref, self.history.steps(first, end), self.root, quoter, seen, self.words_size)
        return Summary(
            ref, text, first, end, True, " ".join(filter(None, (part.result_marks for part in parts)))
        )


def _size(summaries: list[Summary]) -> int:
    return sum(len(to_bytes(summary.text)) for summary in summaries)
