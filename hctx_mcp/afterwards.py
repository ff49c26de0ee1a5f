"""Work that no answer should wait for."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress

from hctx_core import HctxError
from hctx_core.index.database import INDEX_ERRORS
from hctx_core.search import catch_up

_DELAY_SECONDS = 0.05


def after_the_answer(start: Callable[[], object]) -> None:
    """A thread that started at once would share the interpreter with the sending of the answer."""
    asyncio.get_running_loop().call_later(_DELAY_SECONDS, start)


def index_in_background() -> None:
    """While the model thinks. Every search first indexes whatever is left, and reports what fails."""

    def try_catching_up() -> None:
        with suppress(HctxError, OSError, *INDEX_ERRORS):
            catch_up()

    threading.Thread(target=try_catching_up, daemon=True).start()
