"""Saving the garbage collector's time. Imports make many objects, and none of them becomes garbage."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uncollected() -> Iterator[None]:
    """Around the imports of a command that must start quickly."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def skip_last_collection() -> None:
    """Skips the collection at Python's exit. Nothing may then rely on it to close a file."""
    atexit.register(gc.freeze)
