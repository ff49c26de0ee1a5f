"""Hidden calls and their results, put back in the same place in every later request.

The client holds one joined reply where the provider saw several turns. Without those turns its cache
would miss, and thinking that is bound to them would be void.
"""

import hashlib
import json
import threading
from collections.abc import Buffer, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from hctx_addons.engine.history.history import History, Position
from hctx_addons.engine.history.shape import Part
from hctx_addons.engine.wire.base import Wire
from hctx_addons.engine.wire.body import Json, dump, load
from hctx_addons.engine.wire.rounds import ROUNDS
from hctx_core.index import originals, splices
from hctx_core.index.originals import Holder
from hctx_core.index.splices import Place
from hctx_core.original import Original
from hctx_core.text import to_bytes


class Splice(NamedTuple):
    items: list[Json]  # the rounds as the provider saw them, which replace the client's copy of the reply
    results: list[Json]  # our answers, if the last round called both our tools and the client's
    places: list[int]  # the positions of our calls among that round's calls


def fingerprint(wire: Wire, parts: Iterable[Part]) -> bytes:
    """A hash of what the client saw of a reply. It ignores white space, which clients join and trim."""
    text, calls = [], []
    for part in parts:
        if part.kind == "text":
            text += part.text.split()
        elif part.kind == "call":
            # Gemini's clients make up ids of their own.
            calls.append([part.tool, part.arguments if wire.name == "gemini" else part.call_id])
    return hashlib.sha256(to_bytes(json.dumps(["".join(text), calls], sort_keys=True))).digest()[:16]


class Splices:
    def __init__(self) -> None:
        self._places: dict[bytes, list[Place]] | None = None  # by the outline of the history before the reply
        self._unsaved: dict[str, tuple[Place, Original, Holder]] = {}
        self._used: set[str] = set()
        self._lock = threading.Lock()
        self._stored = lru_cache(maxsize=256)(_load)

    def _known(self) -> dict[bytes, list[Place]]:
        with self._lock:
            if self._places is None:
                places: dict[bytes, list[Place]] = {}
                for place in splices.all_places():
                    places.setdefault(place.outline, []).append(place)
                self._places = places
            return self._places

    def add(self, before: Position, seen: bytes, splice: Splice, project: str, session: str) -> None:
        """The splice applies at once. `flush` writes it to the index."""
        original = Original(dump(splice), "fold")
        place = Place(*before, seen, original.ref)
        self._unsaved[original.ref] = (
            place,
            original,
            Holder(project, session, "compression/compression-message"),
        )
        self._known().setdefault(before.outline, []).append(place)

    def flush(self) -> None:
        for ref, (place, original, holder) in list(self._unsaved.items()):
            splices.save(place, original, holder)
            self._unsaved.pop(ref, None)

    def keep_used(self) -> None:
        """Marks the splices that were used, so that retention keeps them."""
        while self._used:
            originals.touch(self._used.pop())

    def restored(self, wire: Wire, items: Sequence[Buffer], history: History) -> list[Buffer] | None:
        """The items with our turns in them, or None if this history has none."""
        known, restored, done = self._known(), list[Buffer](), 0
        for step in range(history.length) if known else ():
            start, end = history.starts[step : step + 2]
            before = history.entries[start - 1]
            if not (start and (places := known.get(before.chain.outline))):
                continue
            said = [at for at in range(start, end) if history.entries[at].role == "assistant"]
            seen = fingerprint(wire, (part for at in said for part in wire.read(load(items[at])).parts))
            fitting = [
                each
                for each in places
                if each.seen == seen and (before.any_cleared or each.exact == before.chain.exact)
            ]
            if fitting and (splice := self._splice(fitting[-1].ref)):
                restored += [
                    *items[done:start],
                    *_spliced(wire, splice, items, history, said, range(start, end)),
                ]
                done = end
        return [*restored, *items[done:]] if done else None

    def _splice(self, ref: str) -> Splice | None:
        self._used.add(ref)
        if unsaved := self._unsaved.get(ref):
            return Splice(*load(b"".join(unsaved[1].blocks())))
        return self._stored(ref) if originals.exists(ref) else None


def _load(ref: str) -> Splice | None:
    row = originals.find(ref)
    return Splice(*load(originals.read(row.id))) if row else None


def _spliced(
    wire: Wire, splice: Splice, items: Sequence[Buffer], history: History, said: list[int], step: range
) -> list[Buffer]:
    ours = splice.items
    # If the client drops thinking, that of our rounds goes too.
    if not any(history.entries[at].thinking_size for at in said):
        bare = (wire.without_thinking(item) if wire.read(item).role == "assistant" else item for item in ours)
        ours = list(filter(None, bare))
    spliced: list[Buffer] = list(map(dump, ours))
    results = splice.results
    for at in step:
        if results and history.entries[at].result_marks:
            spliced += ROUNDS[wire.name].among_results(results, splice.places, items[at])
            results = []
        elif at not in said:
            spliced.append(items[at])
    return [*spliced, *map(dump, results)]
