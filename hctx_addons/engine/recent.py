"""A cache of what is worked out for each conversation in progress, however many there are."""

import random
import threading
from typing import NamedTuple

IDLE_USES = 400  # a conversation that had no part in so many uses of a cache has probably ended


class _Entry[Value](NamedTuple):
    value: Value
    size: int
    used: int


class Recent[Key, Value]:
    """Drops what is idle. If the rest is still over `most_size`, it drops entries at random.

    Agents take turns, so the least recently used entry is the one needed next: with one conversation too
    many, an LRU cache would miss every time. Safe to share between threads.
    """

    def __init__(self, most_size: int) -> None:
        self._entries: dict[Key, _Entry[Value]] = {}  # in the order of their last use
        self._most_size, self._size, self._uses = most_size, 0, 0
        self._lock = threading.Lock()

    def get(self, key: Key) -> Value | None:
        """A look does not count as a use: `put` it again for that."""
        entry = self._entries.get(key)
        return entry.value if entry else None

    def keys(self) -> list[Key]:
        """The latest first."""
        with self._lock:
            return list(reversed(self._entries))

    def put(self, key: Key, value: Value, size: int, replacing: Key | None = None) -> None:
        with self._lock:
            self._uses += 1
            self._drop(key)
            if replacing is not None:
                self._drop(replacing)
            while self._entries:
                oldest = next(iter(self._entries))
                if self._entries[oldest].used < self._uses - IDLE_USES:
                    self._drop(oldest)
                elif self._size + size > self._most_size:
                    self._drop(random.choice(list(self._entries)))
                else:
                    break
            self._entries[key] = _Entry(value, size, self._uses)
            self._size += size

    def _drop(self, key: Key) -> None:
        if entry := self._entries.pop(key, None):
            self._size -= entry.size
