"""Each real client calls a folded tool, through `hctx launch`."""

import json

import pytest

from hctx_addons.engine.history.shape import HELD
from hctx_cli.simulator.provider import Call, Reply
from tests.clients.drivers import DRIVERS

SEARCH = {"query": "zebra"}
# A tool of the client's own that is folded, and runs with no network and no approval.
CALLS = {
    "claude": Call("ListAgents"),
    "codex": Call("send_message_to_user_async", {"message": "Half done."}, namespace="functions"),
    "codex-on-a-gateway": Call("list_mcp_resources"),
    "gemini": Call("google_web_search", SEARCH),
    "qwen": Call("list_agents"),
    "opencode": Call("task", {"description": "Look", "prompt": "Say done.", "subagent_type": "explore"}),
    "codebuddy": Call("TaskList"),
}


def declared(turn, name):
    return next(each.text for each in turn.prompt.of_kind("tool") if each.name == name)


@pytest.mark.parametrize("name", CALLS)
def test_a_folded_tool_is_held_then_runs_and_is_whole_in_the_next_conversation(bench, name):
    driver, call = DRIVERS[name], CALLS[name]
    bench.set_up(driver)
    bench.provider.binds_thinking = True
    bench.run(driver, iter([Reply("Let me see.", (call,), "One.")]))
    first, last = bench.turns[0], bench.turns[-1]
    held, ran = (each.text for each in last.prompt.of_kind("result"))
    assert held.startswith(HELD)
    assert not ran.startswith(HELD)
    assert "ctx://" in declared(first, call.name) == declared(last, call.name)
    assert last.text.startswith(first.text)

    bench.run(driver, iter(()), *driver.resuming, "Carry on.")
    if name != "qwen":  # it writes its opening anew, so that no cache or reasoning is left to keep
        assert declared(bench.turns[-1], call.name) == declared(first, call.name)
        assert held in bench.turns[-1].text

    bench.run(driver, iter(()), *driver.arguments, "Something else.")
    whole = json.loads(declared(bench.turns[-1], call.name))
    assert whole["description"] in held


@pytest.mark.parametrize(("name", "most"), [("codebuddy", 0.7), ("qwen", 0.9), ("claude", 0.7)])
def test_the_first_request_is_smaller_than_going_direct(bench, name, most):
    sizes = []
    for launched in (False, True):
        bench.provider.received.clear()
        bench.run(DRIVERS[name], iter(()), launched=launched)
        sizes.append(len(json.dumps(bench.turns[0].body, ensure_ascii=False, separators=(",", ":")).encode()))
    assert sizes[1] <= most * sizes[0]


@pytest.mark.parametrize("name", ["opencode", "gemini", "codebuddy"])
def test_a_tool_of_ours_runs_through_the_toolbox(bench, name):
    driver = DRIVERS[name]
    bench.set_up(driver)
    toolbox = driver.recall("").name.replace("decompress", "call")
    bench.run(driver, iter([Reply(calls=(Call(toolbox, {"tool": "ctx_stats", "arguments": "{}"}),))]))
    last = bench.turns[-1].prompt
    held, ran = (each.text for each in last.of_kind("result"))
    assert held.startswith(HELD)
    assert "Tools, this session" in ran
    assert [each.name for each in last.of_kind("call")] == [toolbox, toolbox]
    assert toolbox in last.tools
