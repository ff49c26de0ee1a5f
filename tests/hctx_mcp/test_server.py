import re
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client

from hctx_core import VERSION
from hctx_core import home as homes
from hctx_core.index import ledger
from hctx_core.index.originals import Holder, store
from hctx_core.original import Original
from hctx_mcp.tools.upkeep import upgrade_command

pytestmark = pytest.mark.anyio


async def test_the_definitions_are_small_plain_and_true(agent):
    listed = await agent.client.list_tools()
    sent = listed.model_dump_json(by_alias=True, exclude_none=True, include={"tools"})
    assert len(sent) + len(agent.client.instructions) <= 8000
    assert not re.search(r"anyOf|\$ref", sent)
    read_only = {tool.name for tool in listed.tools if tool.annotations.read_only_hint}
    assert read_only == {
        "decompress",
        "compress",
        "hc_search",
        "ctx_search",
        "ctx_stats",
        "hc_status",
        "ctx_upgrade",
        "ctx_doctor",
        "hc_doctor",
    }


async def test_the_sandbox_can_be_turned_off(connect):
    async with connect(config={"sandbox": {"enabled": False}}) as agent:
        assert [tool.name for tool in (await agent.client.list_tools()).tools] == [
            "decompress",
            "hc_search",
            "compress",
            "hc_status",
            "hc_doctor",
        ]
        assert "ctx_" not in agent.client.instructions
        with pytest.raises(MCPError, match="There is no tool") as refusal:
            await agent("ctx_execute", language="shell", code="true")
        assert refusal.value.code == types.INVALID_PARAMS


async def test_the_figures_are_net_and_show_a_loss(agent, project):
    await agent("ctx_execute", language="shell", code="echo hi")
    assert "3 B of output taken in, 11 B returned with searches and recalls: 8 B more" in await agent(
        "ctx_stats"
    )
    await agent("ctx_execute", language="shell", code="seq 100000")
    assert re.search(r"588.9 KB of output .* 58\d.\d KB kept out", await agent("ctx_stats"))
    ledger.record(project=homes.project_of(project), cost=110, direct_cost=100, reason="signed body")
    status = await agent("hc_status")
    assert "The proxy is not running" in status
    assert "Estimated loss: 10% of the bill.\n- 1 not folded: signed body" in status


async def test_purging_takes_only_what_was_asked_for(connect, project, tmp_path, home):
    folded = Original(b"needle folded")
    store([folded], Holder(homes.project_of(project), "s", "compression/compression-message"))
    store([Original(b"needle elsewhere")], Holder(homes.project_of(tmp_path), "s", "sandbox/content"))
    async with connect() as first, connect() as second:
        await first("ctx_index", content="needle xylophone")
        await first("ctx_index", content="needle folded")
        await second("ctx_index", content="needle second")

        async def left():
            return sorted(re.findall(r"1: needle (\w+)", await second("hc_search", query="needle")))

        assert "Nothing was deleted" in await first.fails("ctx_purge", confirm=False)
        assert (await first("ctx_purge", confirm=True)).startswith("Deleted 1 stored")
        assert await left() == ["folded", "second"]
        assert not any(b"xylophon" in file.read_bytes() for file in (home / "data").iterdir())
        await first("ctx_purge", confirm=True, scope="project")
        assert await left() == ["folded"]
        assert await first("decompress", ref=Original(b"needle elsewhere").ref) == "needle elsewhere"


async def test_upgrading_only_names_the_command(agent, tmp_path):
    assert f"This is hctx {VERSION}. Nothing was changed" in await agent("ctx_upgrade")
    from_git = {"url": "https://example.org/hctx", "vcs_info": {}}
    assert upgrade_command(from_git, tmp_path)[-2:] == ["--upgrade", "git+https://example.org/hctx"]
    (tmp_path / "uv-receipt.toml").touch()
    assert upgrade_command(from_git, tmp_path)[:3] == ["uv", "tool", "upgrade"]


async def test_http_is_shared_and_needs_the_token(server_process, home):
    command = [server_process.command, *server_process.args, "--http", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            url = server.stdout.readline().split()[-1]
            token = Path(server.stdout.readline().partition(" is in ")[2].strip()).read_text()
            async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=30) as web:
                for header, status in (
                    ({"Authorization": "x"}, 401),
                    ({"Origin": "https://example.org"}, 403),
                ):
                    assert (await web.post(url, json={}, headers=header)).status_code == status
                async with Client(streamable_http_client(url, http_client=web)) as one:
                    await one.call_tool("ctx_execute", {"language": "shell", "code": "seq 9000"})
                async with Client(streamable_http_client(url, http_client=web), mode="legacy") as other:
                    assert (
                        "8765: 8765"
                        in (await other.call_tool("hc_search", {"query": "8765"})).content[0].text
                    )
        finally:
            server.terminate()
    if sys.platform != "win32":  # where terminating is killing
        assert sum(file.stat().st_size for file in (home / "data").glob("*-wal")) == 0


async def test_the_doctor_names_a_fault_with_its_fix(agent, hctx, free_port):
    hctx("config", "set", "compression.port", free_port)
    hctx("pause")
    assert "warning config: folding is paused\n  Fix: hctx resume" in await agent("ctx_doctor")


async def test_the_server_leaves_no_write_ahead_log_behind(server_process, home):
    async with Client(server_process) as client:
        await client.call_tool("ctx_index", {"content": "needle"})
    assert sum(file.stat().st_size for file in (home / "data").glob("*-wal")) == 0
