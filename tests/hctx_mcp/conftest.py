import os
import sys
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters

from hctx_core.config import Config
from hctx_mcp.server import build_server
from hctx_mcp.workspace import Workspace


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "项目 one"
    folder.mkdir()
    monkeypatch.chdir(folder)
    for name in (
        "CLAUDE_PROJECT_DIR",
        "CLAUDE_CONFIG_DIR",
        "CLAUDE_CODE_SESSION_ID",
        "CODEX_HOME",
        "XDG_CONFIG_HOME",
    ):
        monkeypatch.delenv(name, raising=False)
    return folder


class Agent:
    """The mcp package's client, with answers as text."""

    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, **arguments):
        return await self._text(tool, arguments, failing=False)

    async def fails(self, tool, **arguments):
        return await self._text(tool, arguments, failing=True)

    async def _text(self, tool, arguments, failing):
        result = await self.client.call_tool(tool, arguments)
        text = "\n".join(part.text for part in result.content)
        assert result.is_error == failing, text
        return text


@pytest.fixture
def connect(project):
    @asynccontextmanager
    async def connected(client="claude-code", config=None, folder=project):
        async with Client(build_server(Workspace.of(client, lambda: Config(config), folder))) as session:
            yield Agent(session)

    return connected


@pytest.fixture
async def agent(connect):
    async with connect() as connected:
        yield connected


@pytest.fixture
def server_process(project):
    """The real command, for a client to start."""
    arguments = ["-P", "-m", "hctx_cli", "mcp", "--client", "claude-code"]
    return StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ), cwd=project)
