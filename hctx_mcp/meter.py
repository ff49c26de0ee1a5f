"""Counting each call's bytes, off the call's path: a busy or full index must not hold up an answer."""

from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from hctx_core import HctxError
from hctx_core.index import tool_use
from hctx_core.index.database import INDEX_ERRORS
from hctx_mcp.afterwards import after_the_answer


class Meter:
    def __init__(self) -> None:
        self._writer = ThreadPoolExecutor(1)
        self._unwritten: deque[tuple[str, str, str, int, int]] = deque()

    def record(self, project: str, session: str, tool: str, taken: int, returned: int) -> None:
        self._unwritten.append((project, session, tool, taken, returned))
        after_the_answer(lambda: self._writer.submit(self._write))

    def flush(self) -> None:
        self._writer.submit(self._write).result()

    def _write(self) -> None:
        while self._unwritten:
            with suppress(HctxError, OSError, *INDEX_ERRORS):
                tool_use.record(*self._unwritten.popleft())
