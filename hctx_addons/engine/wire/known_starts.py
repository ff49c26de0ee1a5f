"""Where the items of recent request bodies lie, so that the next body need not be searched for them again.

A client sends its whole history each time, and so a body mostly starts with the very bytes of the last one.
"""

import os
from array import array
from collections.abc import Buffer, Sequence
from dataclasses import dataclass

import xxhash

from hctx_addons.engine.history.items import Items
from hctx_addons.engine.recent import Recent

SMALLEST_BODY = 50_000  # bytes; a smaller one is parsed as quickly as it is recognised
_CHANGING_ITEMS = 8  # clients move their cache marks among the last items
_SAMPLE = 64  # bytes
_MOST_ITEMS = 200_000  # in all conversations together
_SEED = int.from_bytes(os.urandom(8))


@dataclass(frozen=True, eq=False)
class KnownStart:
    """The start of a body, up to the end of an item of its history."""

    opening_bracket: int  # of the history
    starts: Sequence[int]  # of each item
    ends: Sequence[int]
    last_bytes: bytes  # they rule out nearly every other conversation before anything is hashed
    digest: int


_recent: Recent[KnownStart, None] = Recent(_MOST_ITEMS)


def find(content: bytes) -> KnownStart | None:
    for known in _recent.keys() if len(content) >= SMALLEST_BODY else ():
        end = known.ends[-1]
        if content.endswith(known.last_bytes, 0, end) and _digest(content, end) == known.digest:
            return known
    return None


def remember(
    content: bytes, history: Buffer, new: list[Buffer], known: KnownStart | None
) -> Sequence[Buffer]:
    """Returns all the items of `history`, a piece of `content`: those of `known`, and then the `new` ones."""
    if not known and (len(content) < SMALLEST_BODY or len(new) <= _CHANGING_ITEMS):
        return new
    opening_bracket = known.opening_bracket if known else content.index(history)
    starts, ends = array("q", known.starts if known else ()), array("q", known.ends if known else ())
    for encoded in new[:-_CHANGING_ITEMS]:
        item = memoryview(encoded)
        # Only a comma and white space come before it.
        starts.append(content.index(item[0], ends[-1] if ends else opening_bracket + 1))
        ends.append(starts[-1] + len(item))
    end = ends[-1]
    last_bytes = content[max(0, end - _SAMPLE) : end]
    longer = KnownStart(opening_bracket, starts, ends, last_bytes, _digest(content, end))
    _recent.put(longer, None, len(ends), replacing=known)
    rest = new[-_CHANGING_ITEMS:]
    return Items(memoryview(content), starts, ends, rest, longer.digest, known.digest if known else None)


def _digest(content: bytes, end: int) -> int:
    return xxhash.xxh3_128_intdigest(memoryview(content)[:end], seed=_SEED)
