"""The provider's reply to a request that has our tools or folded ones, on its way to the client."""

import logging
from collections.abc import Callable
from dataclasses import replace

from hctx_addons.engine.history.shape import Part
from hctx_addons.engine.served.splices import Splice, fingerprint
from hctx_addons.engine.wire import events
from hctx_addons.engine.wire.base import Wire
from hctx_addons.engine.wire.body import Body, Json, dump, load
from hctx_addons.engine.wire.events import Event, EventReader
from hctx_addons.engine.wire.rounds import ROUNDS
from hctx_addons.engine.wire.rounds.base import Answer, Hiding
from hctx_addons.engine.wire.toolbox import Toolbox

logger = logging.getLogger(__name__)

MOST_ROUNDS = 8  # of calls to our tools in one reply; in the round after them the model must answer


class JoinedReply:
    def __init__(self, wire: Wire, body: Body) -> None:
        self._wire, self._rounds = wire, ROUNDS[wire.name](body)
        self._reader, self._epilogue = EventReader(), b""
        self._lost = self._in_array = False
        self._counted_rounds = 0
        self._toolbox: Toolbox | None = None
        self.is_unsafe = False  # we cannot read it, and it may call a tool that must be held
        self.items: list[Json] = []  # the rounds so far, as the provider is to see them
        self.calls: list[Part] = []  # those of the last round
        self.our_calls: dict[int, Part] = {}  # the hidden ones, by their place among those

    def expect(self, hiding: Hiding, toolbox: Toolbox | None) -> None:
        self._rounds.hiding, self._toolbox = hiding, toolbox

    def forget_rounds(self) -> None:
        """The provider is asked as if for the first time. The client keeps what it has got."""
        self.items, self.is_unsafe = [], False

    @property
    def is_ours(self) -> bool:
        """Whether the model has made a hidden call, so that the reply is no longer the provider's own."""
        return self._rounds.intervened and not self._lost

    @property
    def goes_on(self) -> bool:
        """Whether the provider is to be asked again now. A call of the client's must be answered first."""
        all_ours = 0 < len(self.our_calls) == len(self.calls)
        return self.is_unsafe or (all_ours and self._counted_rounds <= MOST_ROUNDS)

    @property
    def must_answer(self) -> bool:
        return self._counted_rounds >= MOST_ROUNDS

    def feed(self, chunk: bytes) -> bytes:
        return b"".join(map(self._relayed, self._reader.feed(chunk)))

    def _relayed(self, event: Event) -> bytes:
        if self._lost:
            return self._unread(event.raw)
        if (given := event.json()) is None:
            if not event.data:  # a comment, which keeps the connection alive
                return event.raw
            self._epilogue = event.raw  # such as `[DONE]`
            self._rounds.note_end()
            return b"" if self._rounds.intervened else event.raw
        try:
            shown = self._rounds.relay(given)
            return event.raw if len(shown) == 1 and shown[0] is given else self._encoded(shown)
        except Exception:
            logger.exception("A stream is not as we know it, and is relayed as it is")
            self._lost = True
            return self._unread(event.raw)

    def _unread(self, raw: bytes) -> bytes:
        """Relays bytes that we cannot parse, but stops for good once they name a tool that must be held."""
        lowered = raw.lower()
        names = (name.rpartition(".")[2] for name in self._rounds.hiding.held)
        self.is_unsafe = self.is_unsafe or any(dump(name) in lowered for name in names)
        return b"" if self.is_unsafe else raw

    def end_stream(self) -> bytes:
        """What the client gets once the provider's stream has ended, before the next round or the close."""
        rest = b"".join(map(self._relayed, self._reader.rest()))
        reply = self._rounds.end_of_stream() if self.is_ours else None
        released = self._unwrap(reply)
        self._take(reply)
        rest += b"".join(self._encoded(self._rounds.release(call)) for call in released)
        return rest + self._encoded(self._rounds.before_next_round()) if reply and self.goes_on else rest

    def _unwrap(self, reply: Json | None) -> list[Json]:
        """Translates the calls of the toolbox. Returns the calls that have waited for that, and may run."""
        if not (reply and self._toolbox):
            return []
        pieces = self._rounds.pieces_of(reply)
        waited = self._rounds.hidden_among(pieces)
        for piece in pieces:
            self._toolbox.unwrap(self._rounds, piece)
        hidden = self._rounds.hidden_among(pieces)
        return [piece for at, piece in enumerate(pieces) if waited[at] and not hidden[at]]

    def close_stream(self) -> bytes:
        return self._encoded(self._rounds.closing()) + self._epilogue

    def fail_stream(self, status: int, body: bytes) -> bytes:
        """The provider's refusal of a later round, as the error event that a stream would have."""
        try:
            given = load(body)
            error = dict((given[0] if isinstance(given, list) else given)["error"])
        except (ValueError, LookupError, TypeError):
            error = {"message": f"HTTP {status}: {body[:500].decode(errors='replace')}"}
        return self._encoded([self._rounds.error_event(error)])

    def take_whole(self, content: bytes) -> None:
        try:
            reply = load(content)
            if isinstance(reply, list):  # Gemini's stream, where events were not asked for
                self._in_array = True
                for chunk in reply:
                    self._rounds.relay(chunk)
                reply = self._rounds.end_of_stream()
            self._rounds.intervened |= bool(self._unwrap(reply))
            self._take(reply)
        except (ValueError, LookupError, TypeError, AttributeError):
            self._take(None)
            self._unread(content)
        self._rounds.intervened |= bool(self.our_calls)

    def whole(self) -> bytes:
        return dump([self._rounds.joined()] if self._in_array else self._rounds.joined())

    def _take(self, reply: Json | None) -> None:
        items = self._rounds.items_of(reply) if reply else []
        self._lost |= reply is None  # it broke off, and the client sees just that
        calls = [
            (part, item) for item in items for part in self._wire.read(item).parts if part.kind == "call"
        ]
        names, hiding = [self._rounds.name_of(*each) for each in calls], self._rounds.hiding
        self.calls = [call for call, _ in calls]
        self.our_calls = {
            place: replace(self.calls[place], tool=name)
            for place, (name, hidden) in enumerate(zip(names, hiding.among(names), strict=True))
            if name and hidden
        }
        self.items += items
        if reply:
            self._rounds.finish(reply)
        # A round that shows a definition is not counted: each is shown only once, so they cannot loop.
        unseen = hiding.held - {name.lower() for name in hiding.served}
        if unseen.isdisjoint(call.tool.lower() for call in self.our_calls.values()):
            self._counted_rounds += 1

    def answer(self, answer: Callable[[Part], Answer]) -> None:
        self.items += self._rounds.result_items(list(map(answer, self.our_calls.values())))

    def splice(self, answer: Callable[[Part], Answer]) -> tuple[bytes, Splice] | None:
        """The fingerprint of the reply that the client got, and the rounds that are to replace it."""
        ours = self.our_calls.values()
        unanswered = len(ours) == len(self.calls) > 0
        if unanswered or self._wire.read(self.items[-1]).role != "assistant":
            return None  # the rounds do not end with the model's turn, so the client's copy is kept
        joined = self._rounds.items_of(self._rounds.joined())
        seen = fingerprint(self._wire, (part for item in joined for part in self._wire.read(item).parts))
        results = self._rounds.result_items(list(map(answer, ours))) if ours else []
        return seen, Splice(self.items, results, list(self.our_calls))

    def _encoded(self, shown: list[Json]) -> bytes:
        return b"".join(events.encoded(event, self._rounds.named_events) for event in shown)
