"""The MCP server: lists the tools, and turns their answers and failures into results."""

import inspect
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, cast

import anyio
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from hctx_core import SERVER_NAME, VERSION, HctxError
from hctx_core.index import retention
from hctx_core.index.database import INDEX_ERRORS, set_aside_if_damaged
from hctx_mcp.attendance import attending, in_session_of
from hctx_mcp.paging import fitted
from hctx_mcp.tool import Reply, Tool, text_content
from hctx_mcp.tools import instructions, offered_tools
from hctx_mcp.workspace import Workspace

_LONGEST_ERROR = 2000


def build_server(workspace: Workspace) -> Server[Any]:
    tools = {tool.name: tool for tool in offered_tools(workspace.config, workspace.client)}

    async def list_tools(_: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[tool.definition() for tool in tools.values()])

    async def call_tool(
        _: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        nonlocal workspace
        workspace = caller = in_session_of(call.arguments or {}, workspace)
        try:
            if call.name not in tools:
                raise HctxError(f"There is no tool {call.name}. The tools are: {', '.join(tools)}")
            content, failed, taken = await _run(tools[call.name], call.arguments or {}, caller)
            if isinstance(content, str):
                content = await fitted(content, caller)
        except (HctxError, OSError, ValueError) as error:
            content, failed, taken = [text_content(str(error)[:_LONGEST_ERROR])], True, 0
        except INDEX_ERRORS as error:
            set_aside_if_damaged(error)
            content, failed, taken = [text_content(f"The index cannot be used: {error}")], True, 0
        if call.name in tools:
            returned = sum(len(part.text.encode()) for part in content if part.type == "text")
            caller.meter.record(caller.project, caller.session, call.name, taken, returned)
        return types.CallToolResult(content=list(content), is_error=failed)

    @asynccontextmanager
    async def lifespan(_: Server[Any]) -> AsyncIterator[None]:
        threading.Thread(target=_expire, args=(workspace,), daemon=True).start()
        try:
            yield
        finally:
            await workspace.jobs.close()
            workspace.meter.flush()

    return Server(
        SERVER_NAME,
        version=VERSION,
        instructions=instructions(workspace.config),
        lifespan=lifespan,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _expire(workspace: Workspace) -> None:
    """Some users never run the proxy. What fails now is tried again at the next start."""
    with suppress(HctxError, OSError, *INDEX_ERRORS):
        retention.run_if_due(workspace.config)


async def _run(tool: Tool[Any], given: dict[str, Any], workspace: Workspace) -> Reply:
    arguments = tool.parse(given)
    if inspect.iscoroutinefunction(tool.run):
        reply = await tool.run(arguments, workspace)
    else:
        reply = await anyio.to_thread.run_sync(tool.run, arguments, workspace, abandon_on_cancel=True)
    return cast(Reply, reply)


def serve_stdio(workspace: Workspace) -> None:
    server = build_server(workspace)

    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    with attending(workspace.client):
        anyio.run(serve)
