"""Serving one client on standard input and output."""

import asyncio
import os
import sys
import threading
from contextlib import suppress
from typing import IO, cast

import anyio
from mcp.os.win32.utilities import rebind_std_handle_to_fd
from mcp.server.stdio import stdio_server

from hctx_mcp.hook_support import draining_the_spool
from hctx_mcp.opening import Opening
from hctx_mcp.server import build_server
from hctx_mcp.workspace import Workspace


class _Lines(anyio.AsyncFile[str]):
    """Its base class goes to a worker thread for each line, and cannot be interrupted while it reads."""

    def __init__(self, opening: Opening) -> None:
        super().__init__(cast(IO[str], opening))
        self._received: asyncio.Queue[str] = asyncio.Queue()
        threading.Thread(target=self._receive, args=(asyncio.get_running_loop(),), daemon=True).start()

    def _receive(self, loop: asyncio.AbstractEventLoop) -> None:
        with suppress(RuntimeError):  # the loop has been closed
            try:
                while line := self.wrapped.readline():
                    loop.call_soon_threadsafe(self._received.put_nowait, line)
            finally:
                loop.call_soon_threadsafe(self._received.put_nowait, "")

    async def readline(self) -> str:
        return await self._received.get()

    async def write(self, line: str) -> int:
        """It waits only if the pipe is full. That is no deadlock, since the client's lines are still read."""
        return self.wrapped.write(line)

    async def flush(self) -> None:
        """Writing has done it."""


def serve_stdio(workspace: Workspace, opening: Opening) -> None:
    """Until the client closes our input, or Ctrl-C."""
    server = build_server(workspace)

    async def serve() -> None:
        lines = _Lines(opening)
        async with stdio_server(lines, lines) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    _divert_standard_streams()
    with draining_the_spool(), suppress(KeyboardInterrupt):
        anyio.run(serve)


def _divert_standard_streams() -> None:
    """`Opening` has copies of them. No stray print or child process may touch the client's pipes."""
    with open(os.devnull, "r+b") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)
        os.dup2(2 if sys.stderr else nothing.fileno(), 1)
    for descriptor in (0, 1):
        with suppress(OSError):
            rebind_std_handle_to_fd(descriptor)
