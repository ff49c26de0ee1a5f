import base64
import json
import re

import pytest
from mcp import Client

from hctx_core import home
from hctx_core.index import ledger
from hctx_core.index.originals import Holder, store
from hctx_core.original import Child, Original
from hctx_core.text import to_bytes

pytestmark = pytest.mark.anyio


def keep(folder, text, label="compression/compression-message"):
    original = Original(to_bytes(text), title="notes")
    store([original], Holder(home.project_of(folder), "s", label))
    return original.ref


async def test_the_real_command_serves_both_tools_as_read_only_and_loaded(server_process, project):
    ref = keep(project, "the 数据库 password rotates weekly\n")
    async with Client(server_process) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        found = await client.call_tool("hc_search", {"query": "数据"})
    for name in ("decompress", "hc_search"):
        assert tools[name].annotations.read_only_hint
        assert tools[name].meta == {"anthropic/alwaysLoad": True}
    assert "ctx://" in tools["decompress"].description
    assert found.content[0].text == (
        f"[compression/compression-message] {ref} notes\n1: the 数据库 password rotates weekly"
    )


@pytest.mark.parametrize(
    "text", ["".join(f"第 {n} 行\r\n" for n in range(2000)), "x" * 9000], ids=["lines", "one"]
)
async def test_pages_stay_below_the_cap_and_join_to_the_original(connect, project, text):
    call, pages = {"ref": keep(project, text)}, []
    async with connect(config={"clients": {"claude-code": {"outputCap": 2000}}}) as agent:
        while call:
            page, *footer = (await agent.client.call_tool("decompress", call)).content
            assert sum(len(part.text) for part in [page, *footer]) <= 2000
            pages.append(page.text)
            call = footer and json.loads(re.search(r"\{.*\}", footer[0].text)[0])
    assert len(pages) > 4
    assert "".join(pages) == text


async def test_a_page_has_no_more_lines_than_opencode_shows(agent, project):
    text = "x\n" * 3000
    ref = keep(project, text)
    pages = [(await agent("decompress", ref=ref, page=number)).partition("\n[Page")[0] for number in (1, 2)]
    assert [page.count("\n") for page in pages] == [1990, 1010]
    assert "[Page 1." in await agent("ctx_execute", language="shell", code="yes | head -2100")


async def test_narrowing(agent, project):
    ref = keep(project, "one\ntwo\nthree\n")
    assert await agent("decompress", ref=ref, lines="2-3") == "two\nthree\n"
    assert await agent("decompress", ref=ref, lines=2, grep=None) == "two\n"
    assert await agent("decompress", ref=ref, grep="^th") == "3: three\n"
    assert await agent.fails("decompress", ref=ref, page=2) == "There is no page 2."


async def test_an_image_comes_back_as_an_image_in_its_place(agent):
    image = Original(b"\x89PNG...", "media", media_type="image/png")
    episode = Original(b"before [image] after", "episode", children=(Child(image.ref, 7, 14),))
    store([image, episode], None)
    before, shown, after = (
        await agent.client.call_tool("decompress", {"ref": episode.ref, "full": True})
    ).content
    assert (before.text, base64.b64decode(shown.data), after.text) == ("before ", image.content, " after")


async def test_a_lone_surrogate_is_spelled_out(server_process, project):
    ref = keep(project, "half \ud83d pair")
    async with Client(server_process) as client:
        assert (await client.call_tool("decompress", {"ref": ref})).content[0].text == r"half \ud83d pair"


async def test_mistakes_are_named(agent, project):
    ref = keep(project, "text")
    assert ref in await agent.fails("decompress", ref=ref[:-1])
    assert "missing required field `ref`" in await agent.fails("decompress")
    assert "scope (all|compression|sandbox)" in await agent.fails("hc_search", query="x", scope="web")


async def test_other_projects_need_the_users_setting(connect, tmp_path):
    keep(tmp_path / "other", "the launch code is tangerine")
    async with connect() as agent:
        assert await agent("hc_search", query="tangerine") == "No matches."
        assert "memory.searchAllProjects" in await agent.fails(
            "hc_search", query="tangerine", all_projects=True
        )
    async with connect(config={"memory": {"searchAllProjects": True}}) as agent:
        assert "launch code" in await agent("hc_search", query="tangerine", all_projects=True)


async def test_a_running_server_follows_the_settings(server_process, hctx, tmp_path):
    keep(tmp_path / "other", "the launch code is tangerine")
    hctx("config", "set", "memory.searchAllProjects", "true")
    everywhere = {"query": "tangerine", "all_projects": True}
    async with Client(server_process, mode="legacy") as client:

        async def answer(tool, **arguments):
            return (await client.call_tool(tool, arguments)).content[0].text

        assert "launch code" in await answer("hc_search", **everywhere)
        hctx("config", "set", "memory.searchAllProjects", "false")
        assert "Only this project" in await answer("hc_search", **everywhere)
        hctx("pause")
        assert "folding is paused" in await answer("hc_status")
        hctx("config", "set", "sandbox.enabled", "false")
        assert "sandbox.enabled" in await answer("ctx_execute", language="shell", code="echo ran")
        home.config_file().write_text("{broken")
        assert "folding is paused" in await answer("hc_status")


async def test_the_model_learns_how_full_its_context_is_only_where_that_is_certain(agent, project):
    request = {"project": home.project_of(project), "window": 200_000}
    ledger.record(conversation="a", input=50_000, **request)
    assert "50,000 of 200,000 tokens (25%)" in await agent("hc_status")
    ledger.record(conversation="b", input=90_000, **request)
    assert "size of your context is not known" in await agent("hc_status")


async def test_compress_takes_a_summary_and_refuses_an_empty_one(agent):
    assert (await agent("compress", summary="The parser is done.")).startswith("Noted.")
    assert "from 1 to 8000 characters" in await agent.fails("compress", summary=" ")
