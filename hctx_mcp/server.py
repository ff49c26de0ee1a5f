"""The MCP server: lists the tools, and turns their answers and failures into results."""

import inspect
import sqlite3
from typing import Any

import anyio
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from peewee import DatabaseError

from hctx_core import SERVER_NAME, VERSION, HctxError
from hctx_mcp.paging import fitted
from hctx_mcp.tool import Tool
from hctx_mcp.tools import instructions, offered_tools
from hctx_mcp.workspace import Workspace


def build_server(workspace: Workspace) -> Server[Any]:
    tools = {tool.name: tool for tool in offered_tools(workspace.config)}

    async def list_tools(_: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[tool.definition() for tool in tools.values()])

    async def call_tool(
        _: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            if call.name not in tools:
                raise HctxError(f"There is no tool {call.name}. The tools are: {', '.join(tools)}")
            answer, failed = await _run(tools[call.name], call.arguments or {}, workspace), False
        except (HctxError, OSError) as error:
            answer, failed = str(error), True
        except (DatabaseError, sqlite3.Error) as error:
            answer, failed = f"The index cannot be used: {error}", True
        if isinstance(answer, str):
            answer = fitted(answer, workspace.output_cap)
        return types.CallToolResult(content=list(answer), is_error=failed)

    return Server(
        SERVER_NAME,
        version=VERSION,
        instructions=instructions(workspace.config),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def _run(tool: Tool[Any], given: dict[str, Any], workspace: Workspace) -> Any:
    arguments = tool.parse(given)
    if inspect.iscoroutinefunction(tool.run):
        return await tool.run(arguments, workspace)
    return await anyio.to_thread.run_sync(tool.run, arguments, workspace, abandon_on_cancel=True)


def serve_stdio(workspace: Workspace) -> None:
    server = build_server(workspace)

    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(serve)
