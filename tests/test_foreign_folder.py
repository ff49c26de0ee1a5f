"""A project whose folder is named in GBK, as an archive from Windows leaves it, works through every door."""

import json
import os
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from hctx_core.hooks.commands import hook_program
from tests.hctx_mcp.conftest import Agent

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a name cannot be invalid")


def in_gbk(name):
    return os.fsdecode(name.encode("gbk"))


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    for folder in (".git", ".claude", "app"):
        (tmp_path / in_gbk("项目") / folder).mkdir(parents=True)
    return tmp_path / in_gbk("项目")


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_the_tools_store_find_and_follow_the_projects_rules(project):
    (project / ".claude" / "settings.json").write_text('{"permissions": {"deny": ["Read(**/*.draft)"]}}')
    (project / "app" / "a.draft").write_text("private")
    (notes := project / "app" / in_gbk("笔记.md")).write_text("a zebra")
    arguments = ["-P", "-m", "hctx_cli", "mcp", "--client", "claude-code"]
    server = StdioServerParameters(
        command=sys.executable, args=arguments, env=dict(os.environ), cwd=project / "app"
    )
    async with Client(server) as client:
        agent = Agent(client)
        await agent("ctx_execute", language="shell", code="seq 9000")
        assert "8765: 8765" in await agent("hc_search", query="8765")
        assert "Refused" in await agent.fails("ctx_index", path="a.draft")
        assert (await agent("ctx_index", path=".")).endswith("Left out: 1 denied by the client's rules.")
        notes.write_text("a giraffe now")
        assert "a giraffe now" in await agent("ctx_search", queries=["giraffe"])
        assert "ctx_execute: 1 call," in await agent("ctx_stats")
        await agent("ctx_purge", scope="project", confirm=True)
        assert "8765: 8765" not in await agent("hc_search", query="8765")


@pytest.mark.parametrize("errors", ["surrogateescape", "replace"])
def test_what_a_hook_records_is_found_there_and_not_in_a_neighbour(project, hctx, errors):
    event = {
        "session_id": "s",
        "cwd": os.fsencode(project).decode(errors=errors),
        "prompt": "Feed the zebra.",
    }
    command = [*hook_program(), "claude-code", "UserPromptSubmit"]
    subprocess.run(command, input=json.dumps(event).encode(), cwd=project, check=True)
    assert "Feed the zebra." in hctx("search", "zebra", cwd=project).stdout
    (neighbour := project.with_name(in_gbk("工程"))).mkdir()
    assert "Feed the zebra." not in hctx("search", "zebra", cwd=neighbour).stdout


def test_the_commands_index_count_and_purge_it(project, hctx):
    (project / "notes.md").write_text("a zebra")
    for arguments in (["index", "."], ["stats", "--project", "."], ["purge", "--project", ".", "--yes"]):
        result = hctx(*arguments, cwd=project)
        assert result.returncode == 0, result.stderr
        assert ("a zebra" in hctx("search", "zebra", cwd=project).stdout) == (arguments[0] != "purge")
