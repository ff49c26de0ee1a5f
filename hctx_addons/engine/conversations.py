"""Which conversation a history belongs to, and how it was last forwarded.

Every forwarded request leaves a head: its state, under its history's hash. A new request continues from the
deepest head on its own chain, so forks, rewinds and resumes each get the view that their past was sent under.
"""

import threading
from dataclasses import fields, replace
from itertools import batched, groupby

from cachetools import FIFOCache

from hctx_addons.engine.fold import Fold, pack, unpack
from hctx_addons.engine.history.history import History, Position, same_results
from hctx_addons.engine.recent import Recent
from hctx_addons.engine.state import Reading, Shrunk, State
from hctx_addons.engine.summary.archive import Archive
from hctx_addons.engine.wire.body import dump, load
from hctx_core import HctxError
from hctx_core.index import heads, originals
from hctx_core.index.database import database, open_index
from hctx_core.index.heads import StoredHead
from hctx_core.index.originals import Holder
from hctx_core.text import from_bytes

_FIELDS = frozenset(each.name for each in fields(State))
_NEAR = 3  # steps back within which nearly every request finds its head
_MOST_UNSAVED = 10_000
_ORIGINALS_AT_ONCE = 32
_REMEMBERED_FOLDS = 8_000_000  # bytes of their text, in all conversations together


class Conversations:
    def __init__(self) -> None:
        self._unsaved: FIFOCache[bytes, StoredHead] = FIFOCache(_MOST_UNSAVED)
        self._folds: Recent[str, Fold] = Recent(_REMEMBERED_FOLDS)
        self._lock = threading.Lock()

    def fold(self, ref: str) -> Fold:
        fold = self._folds.get(ref) or unpack(ref, text_at)
        self._folds.put(ref, fold, fold.size)
        return fold

    def state_of(self, history: History) -> State | None:
        nearest = max(-1, history.length - _NEAR)
        for lengths in (range(history.length, nearest, -1), range(nearest, -1, -1)):
            positions = [history.position(length) for length in lengths]
            with self._lock:
                unsaved = list(self._unsaved.values())
            found: dict[bytes, dict[bytes, StoredHead]] = {}
            for stored in heads.with_outlines([position.outline for position in positions]) + unsaved:
                found.setdefault(stored.outline, {})[stored.exact] = stored
            for length, position in zip(lengths, positions, strict=True):
                if position.outline not in found:
                    continue
                head = self._fitting(history, position, found[position.outline])
                # An empty message is in no hash, but may part two steps, and a fold goes by their numbers.
                if head and (not head.fold_ref or head.length == length):
                    return head
        return None

    def _fitting(self, history: History, position: Position, found: dict[bytes, StoredHead]) -> State | None:
        """The exact match, or else the only head whose folded results agree with those not cleared."""
        # A fold that was purged, or lost with its index, is simply made again from the client's history.
        found = {key: head for key, head in found.items() if not head.fold or originals.exists(head.fold)}
        if position.exact in found:
            return _decoded(found[position.exact])
        fitting = {}
        for stored in found.values():
            if stored.fold:
                fold = self.fold(stored.fold)
                marks = tuple(" ".join(summary.result_marks for summary in fold.summaries).split())
                if same_results(marks, history.result_marks(fold.first, fold.cut)):
                    fitting[marks] = stored
            elif history.entries[-1].any_cleared:
                fitting[()] = stored
        return _decoded(*fitting.values()) if len(fitting) == 1 else None

    def commit(self, reading: Reading, state: State, fold: Fold, archive: Archive) -> str:
        """Store a new fold with all that it stands for, or raise. Returns its reference."""
        project, session = reading.request.project, reading.request.caller.session
        packed = pack(fold)
        summaries = [original for original in packed if original.kind == "summary"]
        ref = packed[-1].ref
        stored = _encoded(reading.history, replace(state, fold_ref=ref))
        holder = Holder(project, session, "compression/compression-message")
        open_index()
        # Other conversations get to write between the batches. Children come before their parents, and a
        # parent cannot be stored once a child is gone, so the last transaction succeeds only if all is there.
        for batch in batched(archive.originals.values(), _ORIGINALS_AT_ONCE):
            with database.atomic("IMMEDIATE"):
                for is_unlisted, run in groupby(batch, lambda each: each.ref in archive.unlisted):
                    originals.store(run, None if is_unlisted else holder)
        with database.atomic("IMMEDIATE"):
            originals.store(summaries, Holder(project, session, "compression/compression-summary"))
            originals.store(packed[len(summaries) :], None)
            heads.save(stored)
        self._folds.put(ref, fold, fold.size, replacing=state.fold_ref)  # for the next request
        with self._lock:
            self._unsaved.pop(stored.exact, None)
        return ref

    def note(self, history: History, state: State) -> None:
        """The next request sees it at once; `flush` writes it, off the request's path."""
        stored = _encoded(history, state)
        with self._lock:
            self._unsaved[stored.exact] = stored

    def flush(self) -> None:
        open_index()
        with database.atomic("IMMEDIATE"):
            with self._lock:
                unsaved = list(self._unsaved.values())
            for stored in unsaved:
                heads.save(stored)
        with self._lock:
            for stored in unsaved:
                if self._unsaved.get(stored.exact) is stored:
                    del self._unsaved[stored.exact]


def text_at(ref: str) -> str:
    if row := originals.find(ref):
        return from_bytes(originals.read(row.id))
    raise HctxError(f"the index has lost {ref}")


def _encoded(history: History, state: State) -> StoredHead:
    rest = {name: value for name, value in vars(state).items() if name != "fold_ref"}
    position = history.position(history.length)
    return StoredHead(*position, state.fold_ref, dump(rest).decode())


def _decoded(stored: StoredHead) -> State:
    given = {name: value for name, value in load(stored.state.encode()).items() if name in _FIELDS}
    given["shrunk"] = tuple(Shrunk(*each) for each in given.get("shrunk", ()))
    if given.get("kept_whole") is not None:
        given["kept_whole"] = tuple(given["kept_whole"])
    return State(stored.fold, **given)
