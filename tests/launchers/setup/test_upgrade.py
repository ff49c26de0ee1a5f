"""A home in which 0.2.0 set up Claude Code and Codex, after hctx was upgraded in place.

The archive holds the files as that release wrote them, with placeholders for three paths.
"""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

import hctx_hooks
from hctx_core import home
from hctx_core.config import load_config
from hctx_core.editing.tree import leaves
from hctx_core.memory.journal import newest
from hctx_core.memory.spool import drain

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the files hold POSIX command lines")


@pytest.fixture(autouse=True)
def files_of_the_release(machine):
    paths = {
        "@HOME@": Path.home(),
        "@PYTHON@": sys.executable,
        "@PACKAGES@": Path(hctx_hooks.__file__).parents[1],
    }
    with zipfile.ZipFile(Path(__file__).with_name("releases") / "0.2.0.zip") as archive:
        for name in archive.namelist():
            text = archive.read(name).decode()
            for placeholder, path in paths.items():
                text = text.replace(placeholder, str(path))
            machine.write(name, text)


def settings_in(name):
    return json.loads((Path.home() / name).read_bytes())


def test_every_key_of_its_config_keeps_its_value():
    config, written = load_config(), leaves(json.loads(home.config_file().read_bytes()))
    assert (config.warnings, config["profile"]) == ([], "careful")
    assert [leaf for leaf in written if leaf not in leaves(config.as_json())] == []


@pytest.mark.parametrize("file", [".claude/settings.json", ".codex/hooks.json"])
def test_its_hooks_still_record_a_prompt(file):
    command = settings_in(file)["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]
    event = {
        "hook_event_name": "UserPromptSubmit",
        "session_id": "one",
        "cwd": str(Path.cwd()),
        "prompt": "Fix it.",
    }
    subprocess.run(command, shell=True, input=json.dumps(event).encode(), check=True, timeout=60)
    drain()
    assert [entry.line for entry in newest("one", "prompt")] == ["Fix it."]


def test_its_status_line_still_prints():
    command = settings_in(".claude/settings.json")["statusLine"]["command"]
    printed = subprocess.check_output(command, shell=True, input=b'{"model": {"id": "glm-4.7"}}', timeout=60)
    assert b"glm-4.7" in printed


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_its_mcp_entry_still_starts_the_server(anyio_backend):
    entry = settings_in(".claude.json")["mcpServers"]["hypercontext"]
    async with Client(StdioServerParameters(**entry)) as client:
        assert "decompress" in [tool.name for tool in (await client.list_tools()).tools]


def test_setting_up_again_adds_no_second_hook_and_undo_leaves_only_the_users_own(machine):
    machine.hctx("setup", "claude-code", "--apply", "--hooks")
    assert len(settings_in(".claude/settings.json")["hooks"]["UserPromptSubmit"]) == 1
    machine.hctx("setup", "--all", "--undo")
    assert settings_in(".claude/settings.json") == {"theme": "dark"}
    assert [path for path, content in machine.users_files().items() if b"hctx" in (content or b"")] == []
