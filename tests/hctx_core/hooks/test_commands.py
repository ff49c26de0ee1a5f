"""The hooks' command lines, in real shells."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from hctx_core.hooks import commands, files, notes
from hctx_core.hooks.commands import client_and_event_of, command_of
from hctx_core.hooks.dialects import DIALECTS

PROMPT = json.dumps({"session_id": "s", "prompt": "Hello"})
# Each is the system that the entry is written for, a client, and a shell that it may run the entry with.
if sys.platform == "win32":
    WAYS = [("win32", "zcode", "cmd"), ("win32", "qwen-code", "cmd, as Node starts it")]
    WAYS += [("win32", "codebuddy", "powershell")]
else:
    WAYS = [("linux", "codebuddy", shell) for shell in ("sh", "bash", "pwsh")]
    WAYS += [("win32", "codebuddy", "bash"), ("win32", "qwen-code", "bash")]
WAYS += [("win32", "codebuddy", "pwsh"), ("win32", "qwen-code", "pwsh"), ("win32", "claude-code", "none")]
every_way = pytest.mark.parametrize(("platform", "client", "shell"), WAYS)


@pytest.fixture(autouse=True)
def _awkward_home(home, monkeypatch):
    monkeypatch.setenv("HYPERCONTEXT_HOME", str(home.parent / "O'Neil 的 (R&D)"))


def entry_on(platform, client="qwen-code"):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        return commands.handler([client, "UserPromptSubmit"], DIALECTS[client])


def run(shell, entry):
    command = entry["command"]
    if shell == "none":
        line = [command, *entry["args"]]
    elif shell == "cmd":
        line = f'cmd /d /s /c "{command}"'
    elif shell == "cmd, as Node starts it":
        line = ["cmd", "/d", "/s", "/c", command]
    elif program := shutil.which(shell):
        line = [program, "-c", command]
    elif shell == "powershell" and "HCTX_TEST_WINE" in os.environ:
        pytest.skip("Wine's Windows PowerShell 5.1 is a stub that runs nothing")
    else:
        pytest.skip(f"needs {shell}")
    environment = os.environ | entry.get("env", {})
    result = subprocess.run(line, env=environment, input=PROMPT.encode(), capture_output=True, timeout=60)
    return result.returncode, result.stdout


@every_way
def test_a_hook_gets_its_event(platform, client, shell):
    assert run(shell, entry_on(platform, client)) == (0, b"")
    assert len(files.listed(files.SPOOL)) == 1


@every_way
def test_a_hook_whose_package_is_gone_refuses_nothing(platform, client, shell, tmp_path, monkeypatch):
    monkeypatch.setattr(commands, "_PROGRAM", tmp_path / "gone")
    assert run(shell, entry_on(platform, client)) == (0, b"")
    assert files.listed(files.SPOOL) == []


@pytest.mark.parametrize(("platform", "client", "shell"), [way for way in WAYS if "none" not in way])
def test_a_hook_whose_python_is_gone_refuses_nothing(platform, client, shell, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", tmp_path / "gone")
    assert run(shell, entry_on(platform, client)) == (0, b"")


@pytest.mark.skipif(sys.platform == "win32", reason="only the POSIX command gets a here-document")
def test_a_hook_gets_an_event_that_is_appended_as_a_here_document():
    appended = json.dumps({"session_id": "appended", "cwd": "/app"})
    line = f"{entry_on('linux')['command']} <<'END'\n{appended}\nEND"
    assert run("sh", {"command": line}) == (0, b"")
    assert notes.folder_of("appended").read() == "/app"


def test_a_hook_ignores_the_words_that_cmd_passes_on():
    words = (
        entry_on("win32", "codex")["command"].partition(" UserPromptSubmit ")[2].partition("||")[0].split()
    )
    command = [*commands.hook_program(), "codex", "UserPromptSubmit", *words]
    subprocess.run(command, input=PROMPT.encode(), check=True)
    assert (words, len(files.listed(files.SPOOL))) == ([";", "exit", "0", "#"], 1)


@pytest.mark.parametrize("platform", ["linux", "win32"])
@pytest.mark.parametrize("client", ["claude-code", "qwen-code", "codebuddy"])
def test_a_command_names_its_client_and_event(platform, client):
    assert client_and_event_of(command_of(entry_on(platform, client))) == [client, "UserPromptSubmit"]
