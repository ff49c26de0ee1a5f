"""Folded tool definitions: the holding of calls through the real proxy, and the choice through the engine."""

import json
import threading
from dataclasses import replace
from itertools import pairwise

import pytest

from hctx_addons.engine.history.shape import HELD
from hctx_addons.engine.served.reply import MOST_ROUNDS
from hctx_cli.simulator.provider import Call, Refusal, Reply
from hctx_core.cleanup import erasure
from hctx_core.config import Config
from tests.hctx_addons.bench import REF, Bench, restored
from tests.hctx_addons.test_folding import post
from tests.hctx_addons.test_served import FORMATS, LIST, results, scripted
from tests.hctx_addons.wired import status_of, wired
from tests.support.provider_formats import chat

WAY_BACK = "mcp__hypercontext__decompress"


def warning(name):
    return f"Never run {name} on a Friday."


def tool(name):
    """Its warning is only in the whole definition."""
    prose = f'Ships a build. It has "stages", 三个. Use this when the user asks to ship.\n\n{warning(name)}'
    target = {"type": "string", "description": "Where the build goes. " * 60}
    schema = {"type": "object", "properties": {"target": target}}
    return {"name": name, "description": prose, "input_schema": schema}


TOOLS = ["Read", tool("Bash"), tool("Deploy"), tool("mcp__cloud__rollback"), WAY_BACK]
DEPLOY, ROLLBACK = Call("Deploy", {"target": "prod"}), Call("mcp__cloud__rollback", {"target": "prod"})


def names(reply):
    return [call.name for call in reply.calls]


def whole(exchange):
    """The tools that were declared with their warnings."""
    return [each.name for each in exchange.prompt.of_kind("tool") if warning(each.name) in each.text]


@pytest.mark.parametrize("stream", [True, False])
def test_a_call_reaches_the_client_only_once_the_model_has_seen_the_definition(proxy, hctx, stream):
    sent = []
    for seed, variant in enumerate(FORMATS):
        with wired(proxy, variant, seed, tools=TOOLS, stream=stream) as link:
            headers = {"User-Agent": variant}  # each client has habits of its own
            link.step(headers=headers)
            assert whole(link.last) == ["Bash"]

            # Alone, and twice at once: the model is asked again within the same reply.
            staging = Call("Deploy", {"target": "staging"})
            scripted(link, Reply("Shipping.", (DEPLOY, DEPLOY), "One."), Reply("", (staging,), "Two."))
            reply = link.step(headers=headers)
            assert (reply.text, [call.arguments for call in reply.calls]) == (
                "Shipping.",
                [staging.arguments],
            )
            assert link.last.text.count(warning("Deploy")) == 1
            if seed == 0:
                assert hctx("start", "--restart").returncode == 0

            # Among others: what came before it runs, and what came after it waits with it.
            scripted(
                link, Reply("", (DEPLOY, ROLLBACK, LIST), "Three."), Reply("", (ROLLBACK, LIST), "Four.")
            )
            assert names(link.step(headers=headers)) == ["Deploy"]
            assert names(link.step(headers=headers)) == [ROLLBACK.name, "Bash"]
            assert warning(ROLLBACK.name) in results(link.last)
            link.step(headers=headers)
            assert (len(link.provider.received), link.provider.refusals) == (6, [])
            for earlier, later in pairwise(link.provider.received):
                assert later.text.startswith(earlier.text)
            sent += link.provider.received
    assert status_of(hctx)["totals"]["input_tokens"] == sum(each.usage.input for each in sent)


@pytest.mark.shared_proxy
def test_a_reply_that_calls_no_folded_tool_is_relayed_byte_for_byte_as_it_arrives(proxy):
    for variant in FORMATS:
        with wired(proxy, variant, tools=TOOLS) as link:
            link.client.say("Go.")
            scripted(link, Reply('I could use "Deploy".', (LIST,)))
            link.provider.hold = threading.Event()
            reply = post(link.base, link.client.path, json.dumps(link.client.body()))
            first = reply.readline()
            link.provider.hold.set()
            assert first + reply.read() == link.last.sent
            assert whole(link.last) == ["Bash"]


def test_a_tool_is_held_again_once_its_round_is_folded(proxy):
    with wired(proxy, "anthropic-bound", tools=TOOLS) as link:
        link.step()
        scripted(link, Reply("", (Call("Deploy", {"target": "first-thought"}),)), Reply("", (DEPLOY,)))
        link.step()
        while warning("Deploy") in link.last.text:
            link.step()
        assert "first-thought" not in link.last.text  # it never ran, so no summary may say so
        assert "first-thought" in restored(link.last.text)[0]
        scripted(link, Reply("", (DEPLOY,)), Reply("", (DEPLOY,)))
        assert names(link.step()) == ["Deploy"]
        assert warning("Deploy") in results(link.last)
        assert link.provider.refusals == []


def test_a_definition_that_the_model_opened_by_its_reference_counts_as_seen(proxy):
    with wired(proxy, "chat", tools=TOOLS[:-1]) as link:
        link.step()
        (ref,) = REF.findall(link.last.prompt.of_kind("tool")[2].text)
        scripted(link, Reply("", (Call("decompress", {"ref": ref}),)), Reply("", (DEPLOY,)))
        assert names(link.step()) == ["Deploy"]
        assert warning("Deploy") in results(link.last)
        assert HELD not in link.last.text


def test_a_forced_call_a_miscased_one_and_a_long_chain_are_held_too(proxy):
    many = [f"Step{number}" for number in range(MOST_ROUNDS + 2)]
    with wired(proxy, "chat", tools=[*TOOLS, *map(tool, many)]) as link:
        link.step()
        link.client.extra = {"tool_choice": {"type": "function", "function": {"name": "Deploy"}}}
        scripted(link, Reply("", (Call("deploy"),)), Reply("", (DEPLOY,)))
        assert names(link.step()) == ["Deploy"]
        assert (whole(link.last), warning("Deploy") in results(link.last)) == (["Bash"], True)
        link.client.extra = {}
        scripted(link, *(Reply("", (Call(name),)) for name in [*many, many[0]]))
        assert names(link.step()) == many[:1]
        assert "tool_choice" not in link.last.body


def test_a_tool_in_a_namespace_is_held_unless_the_namespace_may_be_reserved(proxy):
    def namespace(name):
        deploy = tool("Deploy")
        function = {"type": "function", "parameters": deploy.pop("input_schema"), **deploy}
        return {"type": "namespace", "name": name, "description": "", "tools": [function]}

    with wired(proxy, "responses") as link:
        spaces = [namespace("mcp__cloud"), namespace("collaboration")]
        link.client.extra = {"tools": [*link.client.body()["tools"], *spaces]}
        reserved, folded = (replace(DEPLOY, namespace=name) for name in ("collaboration", "mcp__cloud"))
        scripted(link, Reply("", (reserved,)), Reply("", (folded,)), Reply("", (folded,)))
        assert [link.step().calls[0].namespace for _ in range(2)] == ["collaboration", "mcp__cloud"]
        assert (len(link.provider.received), whole(link.last)) == (3, ["Deploy"])


@pytest.mark.parametrize("stream", [True, False])
def test_a_provider_that_refuses_the_hidden_round_is_asked_again_with_whole_definitions(proxy, stream):
    for variant in FORMATS:
        with wired(proxy, variant, tools=TOOLS, stream=stream) as link:
            link.provider.refuse = lambda exchange: Refusal("no") if HELD in exchange.text else None
            scripted(link, Reply("", (DEPLOY,), "One."), Reply("", (DEPLOY,), "Two."))
            assert names(link.step(headers={"User-Agent": variant})) == ["Deploy"]
            assert "Deploy" in whole(link.last)
            refusals = len(link.provider.refusals)
            link.step(headers={"User-Agent": variant})
            assert (len(whole(link.last)), len(link.provider.refusals)) == (3, refusals)


def test_odd_streams_neither_let_a_call_through_nor_fail_the_turn(proxy, monkeypatch):
    events = chat.events

    def without_finish(exchange):
        return [each for each in events(exchange) if not any(c["finish_reason"] for c in each["choices"])]

    def unreadable(exchange):
        return [{"choices": [{"delta": "not an object"}]}, *events(exchange)]

    for odd, is_whole in ((without_finish, False), (unreadable, True)):
        monkeypatch.setattr(chat, "events", odd)
        with wired(proxy, "chat", tools=TOOLS) as link:
            link.client.say(f"Ship it, {odd.__name__}.")
            scripted(link, Reply("", (Call("Deploy", {"target": "unseen"}),)), Reply("", (DEPLOY,)))
            content = post(link.base, link.client.path, json.dumps(link.client.body())).read()
            assert (b"unseen" in content, b"prod" in content, content.count(b"[DONE]")) == (False, True, 1)
            assert ("Deploy" in whole(link.last), warning("Deploy") in link.last.text) == (is_whole, True)


def test_a_provider_that_refuses_short_forms_gets_whole_ones_and_keeps_its_folds():
    bench = Bench(tools=TOOLS)
    bench.provider.refuse = lambda exchange: None if "Deploy" in whole(exchange) else Refusal("reserved")
    bench.run_until_fold()
    assert bench.provider.refusals == ["reserved"]
    assert bench.sent[-1].form.lifetimes


def started(bench, words):
    """Another conversation of the same client."""
    client = bench.client.fork(0)
    client.say(words)
    return bench.send(client)


def test_the_choice_is_fixed_for_a_conversation_and_follows_habit_between_them():
    bench = Bench(tools=TOOLS)
    bench.provider.script = lambda prompt: Reply(calls=(DEPLOY,))
    bench.run(2)
    bench.restart()
    assert whole(bench.step()) == ["Bash"]
    assert whole(started(bench, "Ship again.")) == ["Bash", "Deploy"]
    bench.caller = replace(bench.caller, client="another")
    assert whole(started(bench, "Ship elsewhere.")) == ["Bash"]
    bench.caller, bench.now = replace(bench.caller, client=""), bench.now + 15 * 86_400
    assert whole(started(bench, "Weeks later.")) == ["Bash"]


def test_the_bigger_a_definition_the_more_conversations_must_call_it_to_keep_it_whole():
    big = tool("Migrate")
    big["description"] += " Mind the locks." * 400
    bench = Bench(tools=[*TOOLS, big])

    def converse(words, *calls):
        bench.provider.script = lambda prompt: Reply("Done.", calls)
        client = bench.client.fork(0)
        client.say(words)
        first = bench.send(client)
        if calls:
            client.answer(*("Fine." for _ in calls))
        else:
            client.say("Thanks.")
        bench.send(client)
        bench.engine.flush()
        return whole(first)[1:]

    calling = [converse(f"Ship {number}.", DEPLOY, Call("Migrate")) for number in range(3)]
    assert calling == [[], ["Deploy"], ["Deploy", "Migrate"]]
    idle = [converse(f"Chat {number}.") for number in range(12)]
    assert (idle[0], idle[1], idle[-1]) == (["Deploy", "Migrate"], ["Deploy"], [])


def test_a_purge_forgets_the_habit_and_the_references_in_view_open_again():
    bench = Bench(tools=TOOLS)
    bench.provider.script = lambda prompt: Reply(calls=(DEPLOY,))
    bench.run(2)
    bench.engine.flush()
    erasure.erase(erasure.Choice())
    view = started(bench, "Ship again.").text
    assert warning("Deploy") not in view
    assert tool("Deploy")["description"] in restored(view)[0]


def test_a_conversation_that_began_with_whole_tools_keeps_them():
    bench = Bench(tools=TOOLS, config={"compression": {"foldDefinitions": False}})
    bench.run(2)
    bench.config = Config({})
    assert len(whole(bench.step())) == 3

    bench = Bench("anthropic-bound", tools=TOOLS)
    bench.provider.script = lambda prompt: Reply("Done.", thinking="Begun without the proxy.")
    bench.client.say("Go.")
    bench.client.take(bench.provider.ask(bench.client.path, bench.client.body()))
    assert len(whole(bench.step())) == 3
    assert bench.provider.refusals == []


@pytest.mark.parametrize(
    ("settings", "caller", "kept"),
    [
        ({"neverFold": {"tools": ["MCP__cloud__*"]}}, {}, ["Bash", ROLLBACK.name]),
        ({"paused": True}, {}, ["Bash", "Deploy", ROLLBACK.name]),
        ({}, {"subscription": True, "anthropic_key": False}, ["Bash", "Deploy"]),
    ],
)
def test_what_settings_and_a_login_keep_whole(settings, caller, kept):
    bench = Bench(tools=TOOLS, config={"compression": settings})
    bench.caller = replace(bench.caller, **caller)
    assert whole(bench.step()) == kept


@pytest.mark.parametrize(
    ("variant", "extra"),
    [
        ("anthropic", {"tool_choice": {"type": "tool", "name": "Deploy"}}),
        ("anthropic", {"output_config": {"format": {"type": "json_schema"}}}),
        ("anthropic", {"tools": [tool("Deploy") | {"defer_loading": True}, {"name": WAY_BACK}]}),
        ("anthropic", {"tools": [tool("Deploy") | {"allowed_callers": ["code"]}, {"name": WAY_BACK}]}),
        ("anthropic", {"tools": [tool("Deploy"), tool("deploy"), {"name": WAY_BACK}]}),
        ("anthropic", {"tools": [tool("Deploy")]}),  # a sub-agent with no way back
        ("chat", {"n": 2}),
        ("responses", {"store": True}),
        ("gemini", {"toolConfig": {"functionCallingConfig": {"streamFunctionCallArguments": True}}}),
    ],
)
def test_nothing_is_folded_where_a_hidden_round_is_unsafe_or_wasted(variant, extra):
    bench = Bench(variant, tools=TOOLS)
    bench.caller = replace(bench.caller, may_serve=False)
    bench.client.say("Go.")
    assert bench.prepare().body
    assert bench.prepare(body=bench.client.body() | extra).body is None


def test_nothing_is_folded_on_a_plan_that_counts_requests():
    bench = Bench("chat", tools=TOOLS)
    bench.client.say("Go.")
    request = replace(bench.prepare().request, origin="https://coding.dashscope.aliyuncs.com")
    assert bench.engine.begin(request, bench.config).body is None


def test_a_request_that_cannot_have_a_hidden_round_gets_whole_definitions():
    bench = Bench("anthropic-bound", tools=TOOLS)
    bench.provider.script = lambda prompt: Reply("Done.", thinking="Bound to the tools of its time.")
    bench.run(2)
    bench.client.extra = {"output_config": {"format": {"type": "json_schema"}}}
    assert len(whole(bench.step())) == 3
    bench.client.extra = {}
    assert whole(bench.step()) == ["Bash"]


def test_the_estimated_bill_is_that_of_the_same_conversation_going_direct(proxy, hctx):
    tools = [*TOOLS[:-1], *(tool(f"Other{number}") for number in range(20))]
    replies = [Reply("", (LIST,))] * 3 + [Reply("", (DEPLOY,))] + [Reply("", (LIST,))] * 3
    bills = []
    for through_us in (False, True):
        with wired(proxy, tools=tools) as link:
            link.base = link.base if through_us else link.base.partition("/bili/")[2]
            scripted(link, *(replies[:4] + replies[3:] if through_us else replies))
            for _ in replies:
                link.step()
            bills.append(
                sum(each.usage.input_cost() + each.usage.output * 5 for each in link.provider.received)
            )
    assert bills[1] < 0.8 * bills[0]
    assert status_of(hctx)["totals"]["estimated_saving"] == pytest.approx(1 - bills[1] / bills[0], abs=0.03)
