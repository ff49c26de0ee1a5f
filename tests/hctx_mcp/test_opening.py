"""The opening that is answered from memory is the one that the server would have given."""

import io
import json
import os
import shutil
import subprocess
import sys
import types

import pytest
from mcp import Client

from hctx_core.config import Config
from hctx_core.hooks import files
from hctx_mcp import opening as module
from hctx_mcp.opening import Opening


def request(number, method, **params):
    return {"jsonrpc": "2.0", "method": method, "params": params} | ({} if number is None else {"id": number})


def handshake(version="2025-06-18", client_version="1.0", **changed):
    hello = {"capabilities": {}, "clientInfo": {"name": "by hand", "version": client_version}} | changed
    return [
        request(0, "initialize", protocolVersion=version, **hello),
        request(None, "notifications/initialized"),
        request("列表".encode().hex(), "tools/list"),
    ]


def as_lines(messages):
    return b"".join(json.dumps(each, ensure_ascii=False).encode() + b"\r\n" for each in messages)


def test_a_later_start_replies_alike_before_it_loads_and_loses_nothing_sent_meanwhile(server_process):
    def converse(messages, environment=()):
        command = [server_process.command, *server_process.args]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, env=server_process.env | dict(environment), **pipes) as process:
            process.stdin.write(as_lines(messages))
            process.stdin.flush()
            replies = [process.stdout.readline() for each in messages if "id" in each]
            process.stdin.close()
            assert process.stdout.read() == b""
        return [json.loads(reply) for reply in replies]

    first = converse(handshake())
    # With a broken mcp package, only the memory can answer.
    (broken := server_process.cwd / "broken").mkdir()
    (broken / "mcp.py").write_text("raise ImportError")
    assert converse(handshake(client_version="1.1"), {"PYTHONPATH": str(broken)}) == first

    text = "中文 " * 20_000
    call = request(0, "tools/call", name="ctx_index", arguments={"content": text})
    *listed, indexed = converse([*handshake(), call])
    assert listed == first
    assert indexed["id"] == 0
    assert "140.0 KB" in indexed["result"]["content"][0]["text"]


@pytest.mark.anyio
async def test_an_opening_without_a_handshake_is_remembered_too(server_process):
    lists = []
    for _ in range(2):
        async with Client(server_process, mode="auto") as client:
            lists.append((client.instructions, await client.list_tools()))
            assert not (await client.call_tool("ctx_stats")).is_error
        assert any(name.startswith("opening") for name in files.listed(files.NOTES))
    assert lists[0] == lists[1]


@pytest.fixture
def start(project):
    """Returns how many requests the memory answered. A stand-in for the server replies to every one."""

    def started(messages, client="claude-code", config=None, reply=None, meanwhile=lambda: None):
        outgoing = io.BytesIO()
        opening = Opening(client, lambda: Config(config), project, io.BytesIO(as_lines(messages)), outgoing)
        opening.answer_from_memory()
        remembered = outgoing.getvalue().count(b"\n")
        meanwhile()
        received = [json.loads(line) for line in iter(opening.readline, "")]
        assert [each | {"id": 0} for each in received] == [each | {"id": 0} for each in messages]
        for each in received:
            if "id" in each:
                opening.write(json.dumps({"id": each["id"]} | (reply or {"result": {}})) + "\n")
        answered = [json.loads(line)["id"] for line in outgoing.getvalue().splitlines()]
        assert answered == [each["id"] for each in messages if "id" in each]
        return remembered

    return started


def deny_the_shell(project):
    (project / ".claude").mkdir()
    (project / ".claude" / "settings.json").write_text('{"permissions": {"deny": ["Bash"]}}')


def test_other_messages_clients_settings_rules_or_shells_are_not_answered_from_memory(
    start, project, monkeypatch
):
    assert (start(handshake()), start(handshake())) == (0, 2)
    assert start(handshake("2024-11-05")) == 0
    assert start(handshake(capabilities=7)) == 0
    assert start(handshake()[2:]) == 0
    assert start([*handshake()[:2], request(1, "tools/list", cursor="2")]) == 1
    assert start(handshake(), client="codex") == 0
    assert start(handshake(), config={"sandbox": {"enabled": False}}) == 0
    for question, answer in (("powershell_edition", "PowerShell 99"), ("runs_tools_unasked", True)):
        with monkeypatch.context() as patched:
            patched.setattr(module, question, lambda *_, answer=answer: answer)
            assert start(handshake()) == 0
    deny_the_shell(project)
    assert start(handshake()) == 0


@pytest.mark.parametrize("name", ["hctx_mcp.new_tool", "a_library"])
def test_changed_code_is_not_answered_from_memory(start, tmp_path, monkeypatch, name):
    (file := tmp_path / "code.py").touch()
    os.utime(file, (1000, 1000))
    monkeypatch.setitem(sys.modules, name, types.SimpleNamespace(__file__=str(file)))
    assert (start(handshake()), start(handshake())) == (0, 2)
    os.utime(file, (2000, 2000))
    assert (start(handshake()), start(handshake())) == (0, 2)


def test_nothing_is_kept_of_a_failure_or_if_the_rules_changed_while_the_server_loaded(start, project):
    assert start(handshake(), reply={"error": {"code": -32603}}) == 0
    assert start(handshake(), meanwhile=lambda: deny_the_shell(project)) == 0
    shutil.rmtree(project / ".claude")
    assert start(handshake()) == 0
