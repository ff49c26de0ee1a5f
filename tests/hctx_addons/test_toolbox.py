"""Our rarer tools go out as one. The client must get their own calls, and the provider only the toolbox's."""

import json
from itertools import pairwise

import pytest

from hctx_addons.engine.served.reply import MOST_ROUNDS
from hctx_cli.simulator.our_tools import our_tools
from hctx_cli.simulator.provider import Call, Refusal, Reply
from hctx_core.config import Config
from tests.hctx_addons.bench import Bench
from tests.hctx_addons.test_served import FORMATS, LIST, results, scripted
from tests.hctx_addons.wired import wired

PREFIX = "mcp__hypercontext__"
TOOLS = ["Bash", *our_tools(Config({}))]
CODE = {"language": "python", "code": 'print("三")\nprint(2)'}
RUN = (f"{PREFIX}ctx_execute", CODE)


def boxed(tool, arguments):
    return Call(f"{PREFIX}call", {"tool": tool, "arguments": arguments})


def calls(reply):
    return [(call.name, call.arguments) for call in reply.calls]


def declared(exchange):
    return [each.name.removeprefix(PREFIX) for each in exchange.prompt.of_kind("tool")]


@pytest.mark.parametrize("stream", [True, False])
def test_a_call_of_the_toolbox_is_held_once_and_reaches_the_client_as_its_tools_own(proxy, stream):
    run, listing = boxed("ctx_execute", json.dumps(CODE)), (LIST.name, LIST.arguments)
    for seed, variant in enumerate(FORMATS):
        with wired(proxy, variant, seed, tools=TOOLS, stream=stream) as link:
            headers = {"User-Agent": variant}  # each client has habits of its own
            scripted(link, Reply("Running.", (run,), "One."), Reply("", (run,), "Two."))
            assert calls(link.step(headers=headers)) == [RUN]
            assert declared(link.last) == ["Bash", "decompress", "hc_search", "call"]
            assert "Default timeout 120 s" in results(link.last)

            # It has been seen, so that no round is needed. The calls keep their order.
            scripted(link, Reply("Again.", (LIST, run, LIST), "Three."))
            assert calls(link.step(headers=headers)) == [listing, RUN, listing]

            # Another tool has not.
            stats = boxed("ctx_stats", "{}")
            scripted(link, Reply("", (run, stats, LIST), "Four."), Reply("", (stats,), "Five."))
            assert calls(link.step(headers=headers)) == [RUN]
            assert calls(link.step(headers=headers)) == [(f"{PREFIX}ctx_stats", {})]

            link.step(headers=headers)
            assert (len(link.provider.received), link.provider.refusals) == (6, [])
            assert f'"{PREFIX}ctx_' not in json.dumps(link.last.body)
            for earlier, later in pairwise(link.provider.received):
                assert later.text.startswith(earlier.text)


@pytest.mark.parametrize(
    "call",
    [
        boxed("ctx_execute", CODE),
        boxed(f"{PREFIX}ctx_execute", json.dumps(CODE).replace("\\n", "\n")),
        Call(*RUN),  # undeclared, which most providers let through
    ],
)
def test_a_call_that_is_written_otherwise_is_held_and_runs_too(proxy, call):
    with wired(proxy, "chat", tools=TOOLS) as link:
        scripted(link, Reply("", (call,)), Reply("", (call,)))
        assert calls(link.step()) == [RUN]
        assert len(link.provider.received) == 2


def test_an_invalid_call_is_answered_and_never_reaches_the_client(proxy):
    beside = Call(f"{PREFIX}call", {"tool": "ctx_purge", "scope": "session"})
    invalid = [boxed("Bash", "{}"), boxed("ctx_execute", '{"code": '), boxed("ctx_stats", "[1]"), beside]
    with wired(proxy, "chat", tools=TOOLS) as link:
        scripted(link, *(Reply("", (call, LIST)) for call in invalid), Reply("I give up."))
        assert calls(link.step()) == []
        assert results(link.last).count("must be one of") == len(invalid)

        link.provider.received.clear()
        link.provider.script = lambda prompt: Reply("Hm.", (invalid[0], LIST))
        assert calls(link.step()) == []
        assert len(link.provider.received) == MOST_ROUNDS + 1


def test_after_a_fold_the_tool_is_held_again_and_bound_thinking_stays_valid(proxy):
    run = boxed("ctx_execute", json.dumps(CODE))
    with wired(proxy, "anthropic-bound", tools=TOOLS) as link:
        for _ in range(2):
            scripted(link, Reply("", (run,), "One."), Reply("", (run,), "Two."))
            assert calls(link.step()) == [RUN]
            assert "Default timeout 120 s" in results(link.last)
            while "Default timeout 120 s" in link.last.text:
                link.step()
        assert link.provider.refusals == []


def test_a_tool_that_is_a_habit_or_never_folded_is_declared_under_its_own_name():
    bench = Bench(tools=TOOLS, config={"compression": {"neverFold": {"tools": ["*ctx_job"]}}})
    bench.provider.script = lambda prompt: Reply(calls=(Call(*RUN),))
    bench.run(2)
    bench.restart()
    client = bench.client.fork(0)
    client.say("Another task.")
    assert declared(bench.send(client))[3:] == ["ctx_execute", "ctx_job", "call"]


def test_a_provider_that_refuses_the_toolbox_gets_all_our_tools():
    bench = Bench(tools=TOOLS)
    bench.provider.refuse = lambda exchange: Refusal("no") if "call" in declared(exchange) else None
    bench.run(2)
    assert (len(declared(bench.step())), bench.provider.refusals) == (len(TOOLS), ["no"])


def test_the_toolbox_takes_the_cache_mark_of_the_last_tool():
    bench = Bench()
    bench.client.extra = {"tools": [*TOOLS[1:-1], TOOLS[-1] | {"cache_control": {"type": "ephemeral"}}]}
    last = bench.step().body["tools"][-1]
    assert (last["name"], "cache_control" in last) == (f"{PREFIX}call", True)
