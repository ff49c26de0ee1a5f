"""Finding the usage in a reply, streamed or whole."""

import contextlib

from hctx_addons.wire.base import Wire
from hctx_addons.wire.body import Json, load
from hctx_core.usage import Usage


def usage_in(wire: Wire, reply: bytes) -> Usage | None:
    """A stream that broke off gives what it had reported by then."""
    if reply.lstrip()[:1] in (b"{", b"["):
        encoded = [reply]
    else:
        encoded = [line[5:] for line in reply.splitlines() if line.startswith(b"data:") and b'"usage' in line]
    events: list[Json] = []
    # Some providers repeat the usage in every event. The first and the last few tell all.
    for candidate in encoded[:1] + encoded[1:][-4:]:
        with contextlib.suppress(ValueError):
            value = load(candidate)
            events += [
                event for event in (value if isinstance(value, list) else [value]) if isinstance(event, dict)
            ]
    return wire.usage(events)
