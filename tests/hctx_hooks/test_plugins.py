"""The JavaScript plugins, in Node, called as their clients' documents say."""

import json
import shutil
import subprocess

import pytest

from hctx_core.hooks.entries import plugin_source
from hctx_core.memory.journal import newest
from hctx_core.memory.spool import drain

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")

HOST = """
import plugin from "./plugin.mjs";
const handlers = {};
plugin({ on: (name, handler) => (handlers[name] = handler) });
const context = { cwd: ".", workspaceDir: ".", sessionId: "s", sessionManager: { getSessionId: () => "s" } };
const answers = [];
for (const [name, event] of JSON.parse(process.argv[2])) answers.push(await handlers[name](event, context));
console.log(JSON.stringify(answers));
"""
EDIT = {"toolName": "edit", "toolCallId": "1", "input": {"path": "a.py"}, "params": {"path": "a.py"}}


def play(folder, source, events):
    (folder / "plugin.mjs").write_text(source, encoding="utf-8")
    (folder / "host.mjs").write_text(HOST)
    return json.loads(
        subprocess.check_output(["node", "host.mjs", json.dumps(events)], cwd=folder, timeout=60)
    )


@pytest.mark.parametrize(
    ("name", "prompt", "result", "compaction"),
    [
        ("pi", "before_agent_start", "tool_result", "session_compact"),
        ("openclaw", "before_prompt_build", "after_tool_call", "before_compaction"),
    ],
)
def test_a_plugin_records_and_gives_back(client, name, prompt, result, compaction):
    events = [
        (prompt, {"prompt": "Never use tabs."}),
        (result, EDIT),
        (compaction, {}),
        (prompt, {"prompt": "Go."}),
    ]
    *quiet, last = play(client.folder, plugin_source(name), events)
    assert quiet == [None] * 3
    assert "Never use tabs." in json.dumps(last)
    drain()
    assert [entry.line for entry in newest("s", "file")] == ["a.py"]


def test_a_plugin_whose_program_is_gone_changes_nothing(client):
    source = plugin_source("pi").replace('const COMMAND = ["', 'const COMMAND = ["/gone')
    assert play(client.folder, source, [("tool_call", EDIT), ("tool_result", EDIT)]) == [None, None]
