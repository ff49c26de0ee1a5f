"""A launch changes nothing that it need not: in the client's requests, its settings or its permissions."""

import difflib
import json
import re
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from hctx_cli.simulator.provider import Call, Reply
from tests.clients.bench import TASK, episodes
from tests.clients.drivers import CLAUDE, CODEBUDDY, CODEX, DECOMPRESS, DRIVERS, GEMINI, OPENCODE, QWEN

# Codex declares these as soon as it has any MCP server.
MCP_RESOURCE_TOOLS = {"list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource"}
THEIR_SERVER = {"command": sys.executable, "args": ["-P", "-m", "hctx_cli", "mcp"]}
SKILL = re.compile(r"<skill>.*?</skill>", re.DOTALL)


def lines_of(turn):
    text = "\n".join(piece.text for piece in turn.prompt.pieces if piece.kind != "tool")
    text = text.replace("/.hypercontext/state/clients/gemini-cli/home", "")
    # Gemini CLI lists its skills in the order in which parallel reads of their folders happen to end.
    skills = iter(sorted(SKILL.findall(text)))
    text = SKILL.sub(lambda _: next(skills), text)
    return re.sub(r"[0-9a-f]{6,}(-[0-9a-f]+)*|\d+\.\d+(e-\d+)?", "#", text).splitlines()


@pytest.mark.parametrize("name", DRIVERS)
def test_requests_differ_only_by_our_tools(bench, name):
    driver, seen = DRIVERS[name], []
    bench.set_up(driver)
    for launched in (False, True):
        bench.notes_read = 0
        result = bench.run(driver, bench.read_notes(driver, lambda: bench.notes_read), launched=launched)
        seen.append(bench.turns[-1])
    direct, ours = seen
    assert result.stderr.splitlines()[-1].startswith("hctx: No fold: the conversation stayed too short; ")
    assert (ours.path, ours.body.keys(), ours.headers.keys()) == (
        direct.path,
        direct.body.keys(),
        direct.headers.keys(),
    )
    for header in ("host", "user-agent", "authorization", "x-api-key", "anthropic-beta", "content-encoding"):
        assert ours.headers.get(header) == direct.headers.get(header)
    theirs = [
        tool for tool in ours.prompt.tools if "hypercontext" not in tool and tool not in MCP_RESOURCE_TOOLS
    ]
    assert theirs == direct.prompt.tools
    before, after = lines_of(direct), lines_of(ours)
    for change, start, end, new_start, new_end in difflib.SequenceMatcher(
        None, before, after, False
    ).get_opcodes():
        if change != "equal":
            assert before[start:end] == []
            assert "hypercontext" in "\n".join(after[new_start:new_end])


@pytest.mark.parametrize(
    ("driver", "call"),
    [
        (CLAUDE, lambda code: Call("mcp__hypercontext__ctx_execute", code)),
        (
            CODEX,
            lambda code: Call(
                "exec", f"text(await tools.mcp__hypercontext__ctx_execute({json.dumps(code)}))"
            ),
        ),
        (GEMINI, lambda code: Call("mcp_hypercontext_ctx_execute", code)),
        (QWEN, lambda code: Call("mcp__hypercontext__ctx_execute", code)),
        (OPENCODE, lambda code: Call("hypercontext_ctx_execute", code)),
        (CODEBUDDY, lambda code: Call("mcp__hypercontext__ctx_execute", code)),
    ],
    ids=["claude", "codex", "gemini", "qwen", "opencode", "codebuddy"],
)
def test_running_code_is_not_pre_approved(bench, driver, call):
    bench.set_up(driver)
    arguments = [argument.replace("danger-full-access", "read-only") for argument in driver.arguments]
    code = {"language": "shell", "code": f"touch '{bench.project / 'ran'}'"}
    replies = iter([Reply(calls=(call(code),))])
    bench.run(driver, replies, *arguments, TASK, check=False)
    assert next(replies, None) is None
    assert not (bench.project / "ran").exists()


def test_codebuddy_cannot_run_code_unasked_after_setup_either(bench, hctx):
    assert hctx("setup", "codebuddy", "--apply").returncode == 0
    code = {"language": "shell", "code": f"touch '{bench.project / 'ran'}'"}
    waiting = {"CODEBUDDY_FIRST_RUN_MCP_PREWAIT_TIMEOUT_MS": "30000"}
    driver = replace(CODEBUDDY, variables=CODEBUDDY.variables | waiting)
    bench.run(
        driver,
        iter([Reply(calls=(Call("mcp__hypercontext__ctx_execute", code),))]),
        launched=False,
        check=False,
    )
    offered = {tool.rpartition("__")[2] for tool in bench.turns[0].prompt.tools}
    assert ("ctx_search" in offered, "ctx_execute" in offered) == (True, False)
    assert not (bench.project / "ran").exists()


def test_the_same_call_runs_once_the_user_allows_it(bench):
    call = Call(
        "mcp__hypercontext__ctx_execute", {"language": "shell", "code": f"touch '{bench.project / 'ran'}'"}
    )
    bench.run(CLAUDE, iter([Reply(calls=(call,))]), "-p", TASK, "--allowedTools", call.name)
    assert (bench.project / "ran").exists()


@pytest.mark.parametrize("driver", [CLAUDE, CODEBUDDY], ids=["claude", "codebuddy"])
def test_the_users_own_servers_and_hooks_stay(bench, driver):
    hook = {
        "hooks": {
            "Stop": [{"hooks": [{"type": "command", "command": f"touch '{bench.project / 'hooked'}'"}]}]
        }
    }
    slowly = ["-c", 'sleep 4; exec "$@"', "sh", THEIR_SERVER["command"], *THEIR_SERVER["args"]]
    servers = {"mcpServers": {"theirs": {"command": "sh", "args": slowly, "defer_loading": False}}}
    bench.run(
        driver, iter(()), "-p", TASK, "--settings", json.dumps(hook), "--mcp-config", json.dumps(servers)
    )
    assert {DECOMPRESS, "mcp__theirs__decompress"} <= set(bench.turns[-1].prompt.tools)
    assert (bench.project / "hooked").exists()


def test_codex_keeps_our_server_beside_the_users_own_overrides(bench):
    theirs = [f"mcp_servers.theirs.{key}={json.dumps(value)}" for key, value in THEIR_SERVER.items()]
    bench.run(CODEX, iter(()), *CODEX.arguments, "-c", theirs[0], "-c", theirs[1], TASK)
    assert "- mcp__theirs" in bench.turns[-1].text
    assert "- mcp__hypercontext" in bench.turns[-1].text


def test_gemini_keeps_the_users_policies_extensions_and_memory(bench):
    files = GEMINI.files | {
        ".gemini/policies/mine.toml": '[[rule]]\ntoolName = "glob"\ndecision = "deny"\npriority = 500\n',
        ".gemini/extensions/mine/gemini-extension.json": {"name": "mine", "version": "1.0.0"},
        ".gemini/extensions/mine/GEMINI.md": "A rule from an extension.",
    }
    bench.set_up(replace(GEMINI, files=files))

    def remember():
        memory = re.search(r"`(/\S+/GEMINI\.md)`", bench.prompt.text)[1]
        yield Reply(calls=(Call("write_file", {"file_path": memory, "content": "Prefers tabs."}),))

    bench.run(GEMINI, remember(), "--yolo", *GEMINI.arguments, TASK)
    assert "A rule from an extension." in bench.turns[0].text
    assert {"glob", "read_file"} & set(bench.turns[0].prompt.tools) == {"read_file"}
    gemini = Path.home() / ".gemini"
    assert (gemini / "GEMINI.md").read_text() == "Prefers tabs."
    assert json.loads((gemini / "settings.json").read_text()) == GEMINI.files[".gemini/settings.json"]
    assert not list(gemini.rglob("*hypercontext*"))


def test_claude_sends_its_whole_history_once_threads_are_declined(bench):
    driver = replace(CLAUDE, variables=CLAUDE.variables | {"CLAUDE_CODE_TETHER_LIVE": "1"})
    bench.run(driver, iter(()), launched=False)
    assert "thread" in bench.turns[0].body
    bench.provider.received.clear()
    bench.run(driver, bench.read_notes(driver, until=lambda: episodes(bench.prompt)))
    assert not any("thread" in turn.body for turn in bench.turns)


def test_a_claude_subscription_goes_unsigned_by_the_base_url_and_keeps_what_it_had(bench):
    driver = replace(CLAUDE, variables={"CLAUDE_CODE_OAUTH_TOKEN": "sk-ant-oat01-made-up"})
    arguments = ("-p", TASK, "--permission-mode", "auto", "--output-format", "stream-json", "--verbose")
    for launched in (False, True):
        events = map(
            json.loads, bench.run(driver, iter(()), *arguments, launched=launched).stdout.splitlines()
        )
        by_kind, turn = {event.get("subtype"): event for event in events}, bench.turns[-1]
        assert ("cch=" in turn.body["system"][0]["text"]) != launched
        assert [model["contextWindow"] for model in by_kind["success"]["modelUsage"].values()] == [1_000_000]
        assert (by_kind["init"]["permissionMode"], "safeguards" in turn.body) == ("auto", True)
        assert "ToolSearch" in turn.prompt.tools
    result = bench.run(driver, bench.read_notes(driver, until=lambda: episodes(bench.prompt)))
    assert "hctx: 1 fold; " in result.stderr


def test_claude_on_bedrock_is_folded_with_a_bearer_key(bench):
    variables = {
        "CLAUDE_CODE_USE_BEDROCK": "1",
        "AWS_REGION": "us-east-1",
        "AWS_BEARER_TOKEN_BEDROCK": "made-up",
    }
    driver = replace(CLAUDE, variables=variables)
    result = bench.run(driver, bench.read_notes(driver, until=lambda: episodes(bench.prompt)))
    assert bench.turns[-1].headers["host"] == "bedrock-runtime.us-east-1.amazonaws.com"
    assert re.search(r"hctx: 1 fold; [1-9]", result.stderr)


def test_claudes_turn_scoped_entries_on_fable_fold_away(bench):
    def task():
        return bench.read_notes(CLAUDE, until=lambda: episodes(bench.prompt))

    bench.run(CLAUDE, task(), "--model", "claude-fable-5-1", "-p", TASK)
    entries = [each for each in bench.turns[-1].body["messages"] if each["role"] == "system"]
    assert any("clear_at" in each for each in entries)
    assert "clear_at" not in entries[0]
    assert json.dumps(entries[0]).count("<total_tokens>") <= 1
