"""A thread for each request that the proxy is working on, and for each call to the MCP server."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

_BRIEF_SECONDS = 0.005


class Workers:
    """Unlike asyncio's pool, whose few threads could all be busy with long jobs, it never makes a job wait.

    Its threads last, so each keeps its connection to the index and its prepared statements. The one that
    finished last is used first, so that few connections fill their caches.
    """

    def __init__(self) -> None:
        self._idle: list[ThreadPoolExecutor] = []

    async def run[*Arguments, Result](
        self, job: Callable[[*Arguments], Result], *arguments: *Arguments
    ) -> Result:
        worker = self._idle.pop() if self._idle else ThreadPoolExecutor(max_workers=1)
        work = worker.submit(job, *arguments)
        # Most jobs are done by then, and need not wake the loop. It could do little meanwhile anyway,
        # since the threads share one interpreter.
        with suppress(TimeoutError):
            work.exception(_BRIEF_SECONDS)
        result = work.result() if work.done() else await asyncio.wrap_future(work)
        self._idle.append(worker)  # not after a cancellation, when it may still be busy
        return result
