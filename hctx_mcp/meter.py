"""Counting each call's bytes, off the call's path: a busy or full index must not hold up an answer."""

from concurrent.futures import ThreadPoolExecutor

from hctx_core.index import tool_use


class Meter:
    def __init__(self) -> None:
        self._writer = ThreadPoolExecutor(1)

    def record(self, project: str, session: str, tool: str, taken: int, returned: int) -> None:
        self._writer.submit(tool_use.record, project, session, tool, taken, returned)

    def flush(self) -> None:
        self._writer.submit(lambda: None).result()
