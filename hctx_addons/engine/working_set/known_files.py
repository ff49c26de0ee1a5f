"""Every file whose text a history shows, and what its latest steps were about.

It grows a step at a time and is kept in memory, so that a request pays only for its newest step.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from hctx_addons.engine.history.history import History, is_cleared
from hctx_addons.engine.history.shape import Part
from hctx_addons.engine.history.step import Exchange, Step
from hctx_addons.engine.history.verbatim import is_unchanged_notice
from hctx_addons.engine.recent import Recent
from hctx_addons.engine.working_set.cues import Cue, cue_of, request_in
from hctx_addons.engine.working_set.doubts import doubted
from hctx_addons.engine.working_set.file_text import KnownFile
from hctx_addons.engine.working_set.in_view import InView
from hctx_addons.engine.working_set.word_index import WordIndex
from hctx_core.calls.file_reads import runs_in
from hctx_core.calls.outcome import Outcome
from hctx_core.calls.paths import is_absolute, may_be_same, resolved

LOOK_BACK = 300  # steps after which an untouched file is forgotten
CUE_STEPS = 10
FAR = 10  # steps; an edit that quotes older text than this would have needed the working set
_REMEMBERED = 20_000_000  # characters of file text, in all conversations together
_STATED_FOLDER = re.compile(r"<cwd>([^<\n]+)</cwd>")
_TEXT_NOT_FOUND = re.compile(
    r'(?i)(?<!" )not (?:be )?found|not find|0 occurrences|no match|failed to find|不一致'
)


@dataclass(frozen=True)
class KnownFiles:
    files: dict[str, KnownFile] = field(default_factory=dict)
    folder: str = ""  # where relative paths start, if the client says
    shell_has_moved: bool = False  # a `cd` may last, so that a command's relative paths start anywhere
    numbering: frozenset[str] = frozenset()  # the tools that have shown files with line numbers
    cues: tuple[Cue, ...] = ()
    request: frozenset[int] = frozenset()  # the rare names in the user's latest words
    far_edits: tuple[int, ...] = ()  # steps
    rereads: tuple[tuple[int, str], ...] = ()  # the latest reads of text that was known from far back
    # These two only save time, and are handed on from step to step.
    word_index: WordIndex = field(default_factory=WordIndex)
    in_view: InView = field(default_factory=InView)

    def after(self, step: Step, with_cue: bool = True) -> "KnownFiles":
        number, files = step.number, dict(self.files)
        rereads = {path: at for at, path in self.rereads if at >= number - 1}
        numbering, reaches_far = set(self.numbering), False
        for exchange in step.exchanges:
            for path, shown in self._edit(files, exchange):
                # An edit that had to read its text again first is just what the working set is for.
                reaches_far |= number - shown > FAR or path in rereads
            if reread := self._read(files, numbering, exchange):
                rereads[reread] = number
        oldest, dropped = number - LOOK_BACK, doubted(step, files)
        files = {path: file for path, file in files.items() if file.touched > oldest and path not in dropped}
        far_edits = tuple(at for at in self.far_edits if at > oldest)
        return KnownFiles(
            files,
            stated_folder(step.user) or self.folder,
            self.shell_has_moved or any(each.shell_effects.changes_folder for each in step.exchanges),
            frozenset(numbering),
            (*self.cues, cue_of(step))[-CUE_STEPS:] if with_cue else (),
            request_in(step) if step.user else self.request,
            (*far_edits, number) if reaches_far else far_edits,
            tuple((at, path) for path, at in rereads.items()),
            self.word_index,
            self.in_view,
        )

    def _whole_path(self, path: str, exchange: Exchange) -> str:
        return resolved(resolved(path, exchange.folder), self.folder)

    def _edit(self, files: dict[str, KnownFile], exchange: Exchange) -> list[tuple[str, int]]:
        """Returns each edit's file, and the oldest step that showed what it quotes."""
        made = []
        for edit in exchange.edits:
            path = self._whole_path(edit.path, exchange)
            aliases = _aliases(path, files)
            if exchange.outcome_of_edits is Outcome.SUCCEEDED:
                files[path], shown = files.get(path, KnownFile()).after_edit(edit, exchange.step)
                files |= {alias: files[alias].without_lines_of(edit) for alias in aliases}
                made.append((path, shown))
            elif edit.old and _TEXT_NOT_FOUND.search(exchange.output[:400]):
                # The client could not find text that we take to be there.
                for each in (path, *aliases):
                    if each in files and files[each].holds(edit.old):
                        del files[each]
        return made

    def _read(self, files: dict[str, KnownFile], numbering: set[str], exchange: Exchange) -> str | None:
        """Returns the file if its text was known from far back."""
        read, output = exchange.read, exchange.output
        if not read or exchange.result is None or exchange.outcome is Outcome.REFUSED:
            return None
        if is_unchanged_notice(exchange) or is_cleared(output) or exchange.still_running:
            return None
        is_placed = is_absolute(resolved(read.path, exchange.folder)) or not (
            exchange.commands and self.shell_has_moved
        )
        path = self._whole_path(read.path, exchange) if is_placed else resolved(read.path, "")
        if exchange.went_wrong:  # it may be gone
            for each in (path, *_aliases(path, files)):
                files.pop(each, None)
            return None
        runs, uncut = runs_in(output, read.path)
        if runs and not exchange.commands:
            if runs[0].number is not None:
                numbering.add(exchange.tool)
            elif exchange.tool in numbering:  # so this is some message of the client's, and may mean anything
                files.pop(path, None)
                return None
        if uncut and runs[0].number is None:
            runs = [runs[0]._replace(number=1 if read.whole else read.first_line)]
        for each in (*_aliases(path, files), *([] if is_placed else [path])):
            if each in files and any(map(files[each].is_contradicted_by, runs)):
                del files[each]
        if not is_placed:
            return None
        known = files.get(path, KnownFile())
        files[path] = known.after_read(runs, read.whole, uncut, exchange.step)
        return path if known.shows_again(runs, exchange.step, FAR) else None


def _aliases(path: str, files: Iterable[str]) -> list[str]:
    """Other names that may be this file's. They share no text with it, only its doubts."""
    name = path.rpartition("/")[2].lower()
    return [
        each for each in files if each != path and each.lower().endswith(name) and may_be_same(each, path)
    ]


def stated_folder(parts: Iterable[Part]) -> str:
    stated = (
        _STATED_FOLDER.search(part.text) for part in parts if "<environment_context>" in part.text[:100]
    )
    return next((found[1] for found in stated if found), "")


class FileTracker:
    """Remembers where each conversation's files stood at its last request."""

    def __init__(self) -> None:
        self._latest: Recent[bytes, KnownFiles] = Recent(_REMEMBERED)

    def of(self, history: History) -> KnownFiles:
        def key(length: int) -> bytes:
            return history.entries[history.starts[length] - 1].chain.exact

        first = max(0, history.length - LOOK_BACK)
        remembered = ((at, self._latest.get(key(at))) for at in range(history.length, first, -1))
        done, known = next(((at, known) for at, known in remembered if known), (first, None))
        if known is None:
            # The steps that are skipped may have moved elsewhere.
            opening = [part for message in history.opening() for part in message.parts]
            known = KnownFiles(shell_has_moved=True) if first else KnownFiles(folder=stated_folder(opening))
        elif history.entries[history.starts[done] - 1].role == "system":
            # Hashes leave system entries out, so a notice may have come since that step was taken in.
            dropped = doubted(history.step(done - 1), known.files)
            known = replace(
                known, files={path: each for path, each in known.files.items() if path not in dropped}
            )
        for number in range(done, history.length):
            known = known.after(history.step(number), with_cue=number >= history.length - CUE_STEPS)
        size = sum(file.size for file in known.files.values())
        self._latest.put(key(history.length), known, size, replacing=key(done) if done > first else None)
        return known
