"""The MCP server: lists the tools, and turns their answers and failures into results."""

import asyncio
import inspect
import os
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from itertools import count
from typing import Any, NoReturn, cast

import rapidfuzz.process  # noqa: F401 (a command imports these two when it needs them, but no call should wait)
import regex  # noqa: F401
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.session import ServerSession

from hctx_core import SERVER_NAME, VERSION, HctxError
from hctx_core.cleanup import retention
from hctx_core.index.database import INDEX_ERRORS, close_index, set_aside_if_damaged
from hctx_core.workers import Workers
from hctx_mcp.hook_support import in_session_of
from hctx_mcp.paging import fitted
from hctx_mcp.roots import folder_by_roots
from hctx_mcp.tool import Reply, Tool, text_content
from hctx_mcp.tools import instructions, is_switched_on, offered_tools
from hctx_mcp.tools.search import get_ready
from hctx_mcp.workspace import Workspace

_LONGEST_ERROR = 2000
_PROGRESS_SECONDS = 5
_GETTING_READY_SECONDS = 0.03

_workers = Workers()


def build_server(workspace: Workspace) -> Server[Any]:
    tools = {tool.name: tool for tool in offered_tools(workspace.config, workspace.client)}
    locating = asyncio.Lock()

    async def list_tools(_: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[tool.definition() for tool in tools.values()])

    async def call_tool(
        context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        nonlocal workspace
        if call.name not in tools:
            refusal = f"There is no tool {call.name[:100]}. The tools are: {', '.join(tools)}"
            raise MCPError(types.INVALID_PARAMS, refusal)
        async with locating:
            if workspace.folder_is_a_guess:
                workspace = workspace.settled_in(await folder_by_roots(context.session, workspace.folder))
            workspace = in_session_of(call.arguments or {}, workspace)
        heartbeat = asyncio.create_task(_report_progress(context.session))
        try:
            return await _result(tools[call.name], call.arguments or {}, workspace)
        finally:
            heartbeat.cancel()

    @asynccontextmanager
    async def lifespan(_: Server[Any]) -> AsyncIterator[None]:
        threading.Thread(target=_expire, args=(workspace,), daemon=True).start()
        # A call that came meanwhile would go to another thread.
        getting_ready = asyncio.create_task(_workers.run(_get_ready, workspace))
        await asyncio.wait([getting_ready], timeout=_GETTING_READY_SECONDS)
        try:
            yield
        finally:
            await workspace.jobs.close()
            workspace.meter.flush()

    server = Server(
        SERVER_NAME,
        version=VERSION,
        instructions=instructions(workspace),
        lifespan=lifespan,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    server.middleware.clear()  # it traces each message for OpenTelemetry, which we never export
    return server


def _get_ready(workspace: Workspace) -> None:
    """What fails here, a search will report."""
    with suppress(HctxError, OSError, ValueError, *INDEX_ERRORS):
        get_ready(workspace)


def _expire(workspace: Workspace) -> None:
    """Some users never run the proxy. What fails now is tried again at the next start."""
    with suppress(HctxError, OSError, *INDEX_ERRORS):
        retention.run_if_due(workspace.config)


async def _report_progress(session: ServerSession) -> None:
    """Sent only if the client asked for it. Some give up on a call after a minute without it."""
    for seconds in count(_PROGRESS_SECONDS, _PROGRESS_SECONDS):
        await asyncio.sleep(_PROGRESS_SECONDS)
        await session.report_progress(seconds)


async def _result(tool: Tool[Any], given: dict[str, Any], workspace: Workspace) -> types.CallToolResult:
    """A failure that the model can act on, bad arguments too, is a result rather than a protocol error."""
    try:
        content, failed, taken = await _run(tool, given, workspace)
        if isinstance(content, str):
            content = await fitted(content, workspace)
    except (HctxError, OSError, ValueError) as error:
        content, failed, taken = [text_content(str(error)[:_LONGEST_ERROR])], True, 0
    except INDEX_ERRORS as error:
        set_aside_if_damaged(error)
        content, failed, taken = [text_content(f"The index cannot be used: {error}")], True, 0
    returned = sum(len(part.text.encode()) for part in content if part.type == "text")
    workspace.meter.record(workspace.project, workspace.session, tool.name, taken, returned)
    # What an answer leaves out is stored, but not yet cut up for search.
    if taken > returned or tool.effect in ("indexes", "fetches"):
        workspace.indexer.start_after_a_pause()
    return types.CallToolResult(content=list(content), is_error=failed)


async def _run(tool: Tool[Any], given: dict[str, Any], workspace: Workspace) -> Reply:
    if not is_switched_on(tool, workspace.config):  # the client still has the list of tools from our start
        raise HctxError(f"The user has switched {tool.name} off, with the setting sandbox.enabled.")
    arguments = tool.parse(given)
    if inspect.iscoroutinefunction(tool.run):
        reply = await tool.run(arguments, workspace)
    else:
        reply = await _workers.run(tool.run, arguments, workspace)
    return cast(Reply, reply)


def end_process() -> NoReturn:
    """Exit without the C libraries' own clean-up, since abandoned threads may still be inside them.

    OpenSSL frees its tables as a process exits, which crashes a download that is using them.
    """
    close_index()
    sys.stderr.flush()
    os._exit(0)
