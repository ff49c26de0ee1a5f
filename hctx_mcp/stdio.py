"""Serving one client on standard input and output."""

import os
import sys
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
    async def flush(self) -> None:
        """Writing has done it, which saves each reply a trip to another thread."""


def serve_stdio(workspace: Workspace, opening: Opening) -> None:
    server, lines = build_server(workspace), _Lines(cast(IO[str], opening))

    async def serve() -> None:
        async with stdio_server(lines, lines) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    _divert_standard_streams()
    with draining_the_spool():
        anyio.run(serve)


def _divert_standard_streams() -> None:
    """`Opening` has copies of them. No stray print or child process may touch the client's pipes."""
    with open(os.devnull, "r+b") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)
        os.dup2(2 if sys.stderr else nothing.fileno(), 1)
    for descriptor in (0, 1):
        with suppress(OSError):
            rebind_std_handle_to_fd(descriptor)
