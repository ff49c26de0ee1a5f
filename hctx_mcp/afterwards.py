"""Work that no answer should wait for."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress

from hctx_core import HctxError, home
from hctx_core.index.database import INDEX_ERRORS
from hctx_core.search import catch_up

_DELAY_SECONDS = 0.05
_PAUSE_SECONDS = 0.3  # the calls of one reply follow each other sooner, and indexing would slow them down


def after_the_answer(start: Callable[[], object]) -> None:
    """A thread that started at once would share the interpreter with the sending of the answer."""
    asyncio.get_running_loop().call_later(_DELAY_SECONDS, start)


class Indexer:
    """Indexes what calls have stored, while the model thinks."""

    def __init__(self) -> None:
        self._timer: asyncio.TimerHandle | None = None

    def start_after_a_pause(self) -> None:
        if self._timer:
            self._timer.cancel()
        thread = threading.Thread(target=try_indexing, daemon=True)
        self._timer = asyncio.get_running_loop().call_later(_PAUSE_SECONDS, thread.start)


def try_indexing() -> None:
    """Every search first indexes whatever is left, and reports what fails."""
    with suppress(HctxError, OSError, *INDEX_ERRORS):
        if home.index_file().exists():  # one that was deleted must not come back unasked
            catch_up()
