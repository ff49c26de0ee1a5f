"""A hook is quick, and never in the way."""

import json
import os
import random
import sqlite3
import sys

import pytest

from hctx_core import home as places
from hctx_core.hooks import files
from hctx_core.hooks.dialects import DIALECTS
from hctx_core.hooks.entries import hook_settings
from hctx_core.index.database import open_index
from hctx_hooks.answers import Answer, spoken
from hctx_hooks.event import Event
from hctx_hooks.handling import handle
from hctx_hooks.json_fields import dumps, fields_of
from tests.hctx_hooks.samples import pytest_output


@pytest.mark.parametrize(
    "given", [b"", b"\xff\x00\x01", b'{"tool_name": ', b"[1]", b'{"a":' * 100_000], ids=len
)
def test_garbage_gets_an_empty_answer(client, given):
    assert client.run("claude-code", "PostToolUse", given=given).stdout == b""
    assert client.run("cursor", "PostToolUse", given=given).stdout == b"{}"


def test_claude_codes_hooks_do_nothing_when_cursor_runs_them(client):
    client.send("UserPromptSubmit", prompt="One", cursor_version="2.4.0")
    assert files.listed(files.SPOOL) == []
    client.id = "cursor"
    client.send("UserPromptSubmit", prompt="One", cursor_version="2.4.0")
    assert len(files.listed(files.SPOOL)) == 1


def test_unknown_arguments_are_complained_about(client):
    assert b"no-such-client" in client.run("no-such-client", "Stop", given=b"{}").stderr


def test_fields_of_any_type_are_read_and_drained(client):
    from hctx_core.memory.snapshot import take_snapshot

    chance = random.Random(5)
    inner = (
        "command",
        "todos",
        "plan",
        "file_path",
        "content",
        "stdout",
        "exitCode",
        "status",
        "taskId",
        "text",
    )

    def value(depth=0):
        if depth < 3 and chance.random() < 0.5:
            nested = {key: value(depth + 1) for key in chance.sample(inner, 4)}
            return chance.choice([nested, nested, [nested, None]])
        return chance.choice([None, True, 7, 1.5, "", "pytest 'a", "\ud800\0", "never do"])

    for _ in range(300):
        fields = {key: value() for key in ("tool_input", "tool_response", "prompt", "error", "toolCall")}
        fields |= {"session_id": "s", "cwd": str(client.folder)}
        fields["tool_name"] = chance.choice(
            ["Bash", "Edit", "TodoWrite", "TaskUpdate", "TaskCreate", "Agent"]
        )
        name = chance.choice(["UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure"])
        handle(Event("claude-code", name, json.dumps(fields).encode()))
    assert len(take_snapshot("project", "s").full.encode()) <= 2000
    assert files.listed(files.SPOOL) == []


def test_a_locked_index_leaves_the_output_whole_and_the_snapshot_for_later(client):
    client.start_server()
    client.send("UserPromptSubmit", prompt="Rename the cart module, please.")
    open_index()
    other = sqlite3.connect(places.index_file())
    other.execute("BEGIN IMMEDIATE")
    assert client.ran("make", pytest_output(False)) == {}
    assert "locked" in client.complaint
    assert client.send("SessionStart", source="compact") == {}
    other.close()
    assert "» Rename the cart module" in client.ran("ls", "")["additionalContext"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file sizes")
def test_a_full_disk_leaves_the_output_whole(client):
    import resource

    client.start_server()
    client.send("SessionStart", source="startup")
    event = {"session_id": client.session, "tool_name": "WebFetch", "tool_response": pytest_output(False)}
    full = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))}
    result = client.run(client.id, "PostToolUse", given=json.dumps(event).encode(), **full)
    assert (result.stdout, result.stderr[:10]) == (b"", b"hctx hook:")
    assert client.run(client.id, "PostToolUse", given=json.dumps(event).encode()).stdout != b""


def test_a_faulty_config_stops_the_hooks(client, configure):
    configure(routing="harsh")
    client.send("UserPromptSubmit", prompt="One")
    assert "sandbox.routing must be one of" in client.complaint
    assert files.listed(files.SPOOL) == []


def test_ordinary_events_load_nothing_slow_and_nothing_of_the_project(client, home):
    import subprocess

    import hctx_hooks

    (client.folder / "zlib.py").write_text("raise SystemExit('the project was imported')")
    client.send("Stop")  # the first run checks the settings
    call = {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "tool_response": {"stdout": "ok"}}
    given = json.dumps({"session_id": "s", "source": "startup", "prompt": "Hello", **call}).encode()
    program = [sys.executable, "-EPS", "-X", "importtime", os.path.join(*hctx_hooks.__path__, "__main__.py")]  # noqa: PTH118
    for event in ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PreCompact"):
        result = subprocess.run(
            [*program, home, client.id, event], input=given, capture_output=True, cwd=client.folder
        )
        loaded = {line.rpartition("|")[2].strip() for line in result.stderr.decode().splitlines()}
        assert "hctx_hooks.handling" in loaded
        assert (result.stdout, loaded & {"site", "typing", "pathlib", "dataclasses", "re"}) == (b"", set())
    assert len(files.listed(files.SPOOL)) == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_event_is_read_as_a_shell_may_have_passed_it_on(encoding):
    assert fields_of('{"prompt": "超时\n了"}\r\n'.encode(encoding)) == {"prompt": "超时\n了"}


def test_json_is_read_and_written_as_by_the_json_package():
    value = {"超时\n": [None, True, -1, 1.5e300, float("inf"), '"\ud800\0\\😀', {}, [[]]], "": 10**30}
    assert dumps(value) == json.dumps(value)
    assert fields_of(dumps(value)) == value


@pytest.mark.parametrize("name", DIALECTS)
def test_no_answer_approves_a_call(name):
    dialect = DIALECTS[name]
    for event in dialect.events:
        assert spoken(Answer(), dialect, event) in ("", "{}")
    if "PreToolUse" in dialect.events:
        refusal = spoken(Answer(refusal="Because."), dialect, "PreToolUse")
        assert ('"deny"' in refusal, "Because." in refusal, "allow" in refusal) == (True, True, False)


def test_settings_have_the_shape_that_cursor_and_copilot_need():
    assert "preToolUse" not in hook_settings("cursor")["hooks"]
    (handler,) = hook_settings("copilot-cli")["hooks"]["postToolUse"]
    assert " copilot-cli PostToolUse" in handler["powershell" if sys.platform == "win32" else "bash"]
