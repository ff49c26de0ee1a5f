"""The shelf: every file whose text a history shows, and what its latest steps were about.

It grows a step at a time and is kept in memory, so that a request pays only for its newest step.
"""

import threading
from collections import OrderedDict
from dataclasses import dataclass, field
from typing import NamedTuple

from hctx_addons.fold.files import KnownFile
from hctx_addons.fold.history import History, is_cleared
from hctx_addons.fold.names import names_in
from hctx_addons.fold.paths import resolved
from hctx_addons.fold.standing import is_unchanged_notice
from hctx_addons.fold.step import Step

LOOK_BACK = 300  # steps after which an untouched file is forgotten
CUE_STEPS = 4
FAR = 10  # steps; an edit that quotes older text than this would have needed the working set
_OUTPUT_CUE = 3000  # characters
_REMEMBERED = 24  # conversations


class Cue(NamedTuple):
    """What one step was about."""

    words: str  # of the user and the model, and the subjects of its calls
    named: frozenset[str]  # the names in those words
    changed: frozenset[str]  # in the lines that its edits changed
    printed: frozenset[str]  # in what its commands printed


@dataclass(frozen=True)
class Shelf:
    files: dict[str, KnownFile] = field(default_factory=dict)
    cues: tuple[Cue, ...] = ()
    far_edits: tuple[int, ...] = ()  # steps
    edits: tuple[tuple[int, str], ...] = ()  # each edit's step and file
    rereads: tuple[
        tuple[int, str], ...
    ] = ()  # the latest reads that showed only what was known from far back

    def after(self, step: Step, with_cue: bool) -> "Shelf":
        number, files, far, edited = step.number, dict(self.files), False, []
        rereads = {path: at for at, path in self.rereads if at >= number - 1}
        for exchange in step.exchanges:
            if exchange.result is None or exchange.failed:
                continue
            for edit in exchange.edits:
                edited.append(path := _key(files, resolved(edit.path, exchange.folder)))
                files[path], shown = files.get(path, KnownFile()).after_edit(edit, number)
                # An edit that had to read its text again first is just what the working set is for.
                far = far or number - shown > FAR or path in rereads
            if exchange.read and not (is_unchanged_notice(exchange) or is_cleared(exchange.output)):
                known = files.get(
                    path := _key(files, resolved(exchange.read.path, exchange.folder)), KnownFile()
                )
                files[path] = known.after_read(exchange.body, exchange.read.whole, number)
                if known.shows_again(files[path], number, FAR):
                    rereads[path] = number
        oldest = number - LOOK_BACK
        return Shelf(
            {path: file for path, file in files.items() if file.touched > oldest},
            (*self.cues, _cue(step))[-CUE_STEPS:] if with_cue else (),
            (*(at for at in self.far_edits if at > oldest), *[number] * far),
            (
                *(edit for edit in self.edits if edit[0] > oldest),
                *((number, path) for path in dict.fromkeys(edited)),
            ),
            tuple((at, path) for path, at in rereads.items()),
        )


def _key(files: dict[str, KnownFile], path: str) -> str:
    """One file may be named by its full path and by one from the working directory."""
    if path in files:
        return path
    same = [known for known in files if known.endswith(f"/{path}") or path.endswith(f"/{known}")]
    return same[0] if len(same) == 1 and "/" in min(path, same[0], key=len) else path


def _cue(step: Step) -> Cue:
    texts = [part.text for part in (*step.assistant, *step.user)] + [each.subject for each in step.exchanges]
    words, changed, printed = "\n".join(text[:20_000] for text in texts), set(), []
    for exchange in step.exchanges:
        for edit in exchange.edits:
            changed |= set(edit.old.split("\n")) ^ set(edit.new.split("\n")) if edit.old else set()
        printed += [] if exchange.read or exchange.edits else [exchange.output[:_OUTPUT_CUE]]
    return Cue(
        words, *(frozenset(names_in(text)) for text in (words, "\n".join(changed), "\n".join(printed)))
    )


class Shelves:
    def __init__(self) -> None:
        self._known: OrderedDict[bytes, Shelf] = OrderedDict()
        self._lock = threading.Lock()

    def of(self, history: History) -> Shelf:
        def key(length: int) -> bytes:
            return history.entries[history.starts[length] - 1].chain.exact

        first = max(0, history.length - LOOK_BACK)
        with self._lock:
            known = next(
                (length for length in range(history.length, first, -1) if key(length) in self._known), None
            )
            shelf = self._known[key(known)] if known else Shelf()
        for number in range(known or first, history.length):
            shelf = shelf.after(history.step(number), with_cue=number >= history.length - CUE_STEPS)
        with self._lock:
            self._known.pop(key(known or 0), None)
            self._known[key(history.length)] = shelf
            if len(self._known) > _REMEMBERED:
                self._known.popitem(last=False)
        return shelf
