import json
import re
from pathlib import Path

import anyio
import pytest

from hctx_core import home
from hctx_core.index import tool_use
from hctx_core.index.database import database, known_format, open_index
from hctx_core.search.indexing import pending_bytes
from hctx_core.sources import paths
from hctx_hooks import errands
from hctx_mcp import hook_support
from hctx_mcp.afterwards import try_indexing

pytestmark = pytest.mark.anyio


@pytest.fixture
def tree(project):
    (project / ".git").mkdir()
    names = [
        "a.md",
        "b.py",
        "built/c.md",
        "src/d.py",
        "src/e.log",
        "src/keep.log",
        "src/deep/f.md",
        ".env",
        "node_modules/g.js",
    ]
    for name in names:
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(f"needle {name}")
    (project / ".gitignore").write_bytes(b"\xef\xbb\xbfbuilt/\r\n*.log\r\n")
    (project / "src/.gitignore").write_text("!keep.log")
    (project / "src/image.png").write_bytes(b"\x89PNG needle" + bytes(20))
    (project.parent / "outside.md").write_text("needle outside")
    (project / "link.md").symlink_to(project.parent / "outside.md")
    (project / "src/loop").symlink_to(project)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "a.md b.py src/d.py src/deep/f.md src/keep.log"),
        ({"path": "src"}, "src/d.py src/deep/f.md src/keep.log"),
        ({"path": "built"}, "built/c.md"),
        ({"extensions": ["md"], "respectGitignore": False}, "a.md built/c.md src/deep/f.md"),
        ({"include": ["*.py"], "exclude": '["src/"]'}, "b.py"),
        ({"include": [".env"]}, ".env"),
        ({"maxDepth": 0}, "a.md b.py"),
        ({"extensions": [".md"], "followSymlinks": True}, "a.md outside src/deep/f.md"),
    ],
)
async def test_choosing_a_folders_files(agent, tree, options, expected):
    await agent("ctx_index", **{"path": "."} | options)
    found = re.findall(r"1: needle (.*)", await agent("ctx_search", queries=["needle"], limit=50))
    assert sorted(found) == expected.split()


async def test_what_is_left_out_is_said(agent, tree, monkeypatch):
    assert "Left out: 1 binary; 1 too deep (folders)." in await agent("ctx_index", path="src", maxDepth=0)
    assert "There are more files" in await agent("ctx_index", path=".", maxFiles=2)
    assert "is binary" in await agent.fails("ctx_index", path="src/image.png")
    assert "does not exist" in await agent.fails("ctx_index", path="nowhere")
    assert "either content or path" in await agent.fails("ctx_index")
    monkeypatch.setattr(paths, "LARGEST_FILE", 3)
    assert "is over" in await agent.fails("ctx_index", path="a.md")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
async def test_files_as_windows_saves_them(agent, project, encoding):
    (project / "说明.md").write_bytes("# 配置\r\n\r\n超时时间是三十秒。\r\n".encode(encoding))
    await agent("ctx_index", path="说明.md")
    assert (await agent("ctx_search", queries=["超时"])).endswith(
        "说明.md > 配置\n1: # 配置\n3: 超时时间是三十秒。"
    )


@pytest.mark.parametrize("query", ["超时", "café", "timeout"])
async def test_json_with_escaped_characters_is_found_by_them(agent, project, query):
    rows = [f"row {n}" for n in range(80)]
    (project / "a.json").write_text(json.dumps([*rows, "连接超时timeout 😀 café \ud800", *rows], indent=0))
    await agent("ctx_index", path="a.json")
    assert '\n82: "\\u8fde' in await agent("ctx_search", queries=[query])


async def test_carriage_returns_alone_end_lines(agent, project):
    (project / "old.txt").write_bytes(b"first needle\rsecond\r")
    await agent("ctx_index", path="old.txt")
    assert (await agent("ctx_search", queries=["needle"])).endswith("\n1: first needle\n2: second")


async def test_a_search_sees_files_as_they_are_now(agent, project):
    for name in ("a.txt", "twin.txt"):
        (project / name).write_text("port is 1111")
        old_ref = re.search(r"ctx://\w+", await agent("ctx_index", path=name, source="same"))[0]
    (project / "a.txt").write_text("port is 22222")
    assert sorted(re.findall(r"port is (\d+)", await agent("ctx_search", queries=["port"]))) == [
        "1111",
        "22222",
    ]
    (project / "twin.txt").unlink()
    assert re.findall(r"port is (\d+)", await agent("ctx_search", queries=["port"])) == ["22222"]
    assert await agent("decompress", ref=old_ref) == "port is 1111"


async def test_timeline_and_source(agent):
    await agent("ctx_index", content="deploy was mentioned among many other words here", source="first")
    await agent("ctx_index", content="deploy deploy", source="second")
    assert re.findall("first|second", await agent("ctx_search", queries=["deploy"], sort="timeline")) == [
        "first",
        "second",
    ]
    assert re.findall("first|second", await agent("ctx_search", queries=["deploy"], source="sec")) == [
        "second"
    ]
    assert "searchAllProjects" in await agent.fails("ctx_search", queries=["deploy"], project="..")


async def test_an_answer_over_the_cap_goes_on_in_decompress(connect):
    text = "".join(
        f"# Part {n}\n\nneedle number {n} with some more words to fill the line up\n" for n in range(60)
    )
    async with connect(config={"clients": {"claude-code": {"outputCap": 2000}}}) as agent:
        await agent("ctx_index", content=text)
        answer = await agent("ctx_search", queries=["needle"], limit=60)
        ref = re.search(r'decompress \{"ref": "(.*)", "page": 2\}', answer)[1]
        assert len(answer) <= 2000
        assert (await agent("decompress", ref=ref, grep="number")).count("needle number") > 20


def test_the_command_indexes_for_a_project(hctx, project, tmp_path):
    (tmp_path / "guide.md").write_text("the needle")
    done = hctx("index", "guide.md", "--project", project, cwd=tmp_path)
    assert re.fullmatch(r"Indexed guide.md: ctx://\w+, 10 B.\n", done.stdout)
    assert "Indexing" in done.stderr
    assert "1: the needle" in hctx("search", "needle", cwd=project).stdout
    elsewhere = hctx("search", "needle", cwd=tmp_path)
    assert (elsewhere.stdout, "--all-projects" in elsewhere.stderr) == ("No matches.\n", True)


@pytest.mark.parametrize("global_file", [".config/git/ignore", "named-in-config"])
def test_credentials_and_all_that_git_ignores_are_left_out(hctx, project, global_file):
    secret = [".envrc", "prod.env", "deploy/.npmrc", "Service-Account.json", ".aws/config"]
    contents = dict.fromkeys([*secret, "private.md", "src/a.swp", "src/env.py"], "needle") | {
        "shop-4f2a.json": '{\n  "type": "service_account",\n  "project_id": "needle"}',
        "deploy/server": "-----BEGIN OPENSSH PRIVATE KEY-----\nneedle",
        ".git/info/exclude": "/private.md",
        Path.home() / global_file: "*.swp",
        Path.home() / ".gitconfig": "[core]\nexcludesFile = ~/named-in-config"
        if "/" not in global_file
        else "",
    }
    for name, content in contents.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(content)
    assert "7 with credentials" in hctx("index", ".").stdout
    assert [hit["source"] for hit in json.loads(hctx("search", "needle", "--json").stdout)] == ["src/env.py"]


async def left_unindexed_after_a_while():
    with anyio.move_on_after(20):
        while pending_bytes():
            await anyio.sleep(0.02)
    return pending_bytes()


async def test_after_the_answer_the_text_is_indexed_and_the_call_counted_unasked(agent, project):
    await agent("ctx_index", content="a needle")
    assert await left_unindexed_after_a_while() == 0
    with anyio.move_on_after(20):
        while not tool_use.totals(home.project_of(project)):
            await anyio.sleep(0.02)
    assert [(use.tool, use.calls) for use in tool_use.totals(home.project_of(project))] == [("ctx_index", 1)]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("ctx_execute", {"language": "shell", "code": "cat log"}),
        ("ctx_execute", {"language": "shell", "code": "cat log", "background": True, "timeout": 20_000}),
        ("ctx_execute_file", {"language": "python", "path": "log", "code": "print(FILE_CONTENT)"}),
        ("ctx_batch_execute", {"commands": [{"label": "log", "command": "cat log"}]}),
    ],
)
async def test_a_commands_stored_output_is_indexed_unasked(agent, project, tool, arguments):
    (project / "log").write_text("a request was served\n" * 1000)
    assert "stored as ctx://" in await agent(tool, **arguments)
    assert await left_unindexed_after_a_while() == 0


async def test_an_output_that_a_hook_stored_is_indexed_unasked(project, monkeypatch):
    monkeypatch.setattr(hook_support, "_DRAIN_EVERY", 0.01)
    output = "a request was served\n" * 1000
    errands.stored_digest(output, "Bash", {"command": "serve"}, False, str(project), "s", replaces=True)
    assert pending_bytes()
    with hook_support.draining_the_spool():
        assert await left_unindexed_after_a_while() == 0


def test_indexing_unasked_makes_no_index():
    try_indexing()
    assert not home.index_file().exists()


async def test_a_server_that_outlives_an_upgrade_indexes_nothing(agent):
    open_index()
    database.pragma("user_version", known_format() + 1)
    await agent("ctx_index", content="a needle")
    assert "from a newer hctx" in await agent.fails("ctx_search", queries=["needle"])
    assert pending_bytes() == len("a needle")
