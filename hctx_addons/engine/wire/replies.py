"""Finding the usage and the words in a reply, streamed or whole."""

from hctx_addons.engine.wire import bedrock
from hctx_addons.engine.wire.base import Wire
from hctx_addons.engine.wire.body import NOT_UNDERSTOOD, Body, Json, load
from hctx_addons.engine.wire.events import EventReader
from hctx_addons.engine.wire.rounds import ROUNDS
from hctx_core.pricing.usage import Usage


def usage_in(wire: Wire, reply: bytes) -> tuple[Usage | None, list[Usage]]:
    """The reply's, and that of the provider's compactions. A broken stream gives what it had told."""
    events = _telling_usage(reply)
    return wire.usage(events), wire.compactions(events)


def items_in(wire: Wire, request: Body, reply: bytes) -> list[Json]:
    """As the next request's history will have it. Nothing if it broke off, or is not as we know it."""
    try:
        rounds = ROUNDS[wire.name](request)
        if reply.lstrip().startswith(b"{"):
            return rounds.items_of(load(reply))
        reader = EventReader()
        for event in reader.feed(reply) + reader.rest():
            if (given := event.json()) is not None:
                rounds.relay(given)
            elif event.data:
                rounds.note_end()
        whole = rounds.end_of_stream()
        return rounds.items_of(whole) if whole else []
    except NOT_UNDERSTOOD:
        return []


def _telling_usage(reply: bytes) -> list[Json]:
    if framed := bedrock.events_in(reply):
        found = [load(event) for event in framed if b'"usage"' in event]
    elif reply.lstrip()[:1] in (b"{", b"["):
        try:
            whole = load(reply)
        except ValueError:
            return []
        found = whole if isinstance(whole, list) else [whole]
    else:
        reader = EventReader()
        events = [event for event in reader.feed(reply) + reader.rest() if b'"usage' in event.raw]
        # Some providers repeat the usage in every event. The first and the last few tell all.
        found = [event.json() for event in events[:1] + events[1:][-4:]]
    return [each for each in found if isinstance(each, dict)]
