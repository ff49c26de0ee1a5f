"""What particular providers demand, and how they bill."""

import base64
import json
import struct
import zlib
from dataclasses import replace

import pytest

from hctx_addons.engine import reasons
from hctx_addons.engine.wire import endpoint_at, view
from hctx_addons.engine.wire.base import as_blocks
from hctx_addons.engine.wire.replies import usage_in
from hctx_cli.simulator.client import Refused
from hctx_cli.simulator.our_tools import our_tools
from hctx_cli.simulator.provider import Call, Refusal, Reply
from hctx_core.clients.hosts import MODEL_HOSTS, is_within
from hctx_core.config import Config
from hctx_core.index import activity, ledger
from hctx_core.pricing.prices import tariff_of
from hctx_core.pricing.usage import Usage
from tests.hctx_addons.bench import REF, Bench
from tests.hctx_addons.test_provider_quirks import GO, asked
from tests.hctx_addons.test_served import OWN_TOOLS, scripted
from tests.hctx_addons.wired import wired


def without_images(bench):
    """A client puts an image that a tool returned into a message of the user's, which breaks alternation."""
    bench.agent._image = str
    return bench


def plain_step(bench):
    """The user types one message at a time."""
    if not bench.client.history or not bench.client.history[-1].calls:
        bench.client.say("Go on.")
    return bench.step()


def test_a_template_that_wants_roles_to_alternate_gets_that_form_for_good():
    bench = without_images(Bench("chat", model="devstral-mistral-small"))
    while not bench.provider.refusals:
        plain_step(bench)
    bench.provider.received.clear()
    while sum(attempt.new_fold for attempt in bench.sent) < 2:
        exchange = plain_step(bench)
    bench.restart()
    bench.config = Config({"compression": {"paused": True}})
    assert plain_step(bench).text.startswith(exchange.text)
    assert not bench.provider.refusals


@pytest.mark.parametrize("status", [403, 413, 500, 502])
def test_any_refusal_of_an_untried_form_is_stepped_down_from(status):
    bench = Bench("chat")
    bench.provider.refuse = lambda exchange: Refusal("no", status) if REF.search(exchange.text) else None
    while not bench.provider.refusals:
        bench.step()
        ledger.record(**bench.row | {"session": "s", "status": 200})
    assert activity.outcome(["s"], 0).reason == reasons.REFUSED


@pytest.mark.parametrize("status", [429, 529])
def test_a_busy_provider_is_not_asked_again(status):
    bench = Bench()
    bench.provider.refuse = lambda exchange: Refusal("later", status) if REF.search(exchange.text) else None
    with pytest.raises(Refused):
        bench.run_until_fold()
    assert len(bench.provider.refusals) == 1


def test_a_server_error_by_chance_teaches_nothing():
    bench = Bench()
    bench.provider.refuse = lambda exchange: (
        Refusal("oops", 500) if REF.search(exchange.text) and not bench.provider.refusals else None
    )
    taken = bench.run_until_fold()
    assert taken.body == bench.provider.received[-2].body
    assert not bench.sent[-1].state.marks_refused


@pytest.mark.parametrize("variant", ["anthropic", "chat", "responses", "gemini"])
def test_a_small_window_is_learned_from_the_refusal(variant):
    bench = Bench(variant, model="house-model")
    bench.provider.window = 20_000
    bench.run(30)
    assert len(bench.provider.refusals) == 1
    bench.restart()
    bench.run(10)
    assert len(bench.provider.refusals) == 1


@pytest.mark.parametrize(
    ("error", "window"),
    [
        ("request (9001 tokens) exceeds the available context size (8192 tokens), try increasing it", 8192),
        ('{"type":"exceed_context_size_error","n_prompt_tokens":9001,"n_ctx":8192}', 8192),
        ("This model's maximum context length is 16384 tokens. However, you requested 20000 tokens "
         "(16000 in the messages, 4000 in the completion).", 12384),
        ("The input (9001 tokens) is longer than the model's context length (8192 tokens).", 8192),
        ("Your request exceeded model token limit: 16384 (requested: 20000)", 16384),
        ("Range of input length should be [1, 16384]", 16384),
        ("Your input exceeds the context window of this model.", 128_000),
        ("max_tokens must be at most 8192", 128_000),
    ],
)  # fmt: skip
def test_the_wordings_of_an_overflow(error, window):
    bench = Bench("chat", model="house-model")
    bench.run(3)
    bench.agent.go_on(bench.client)
    bench.prepare().refused(400, error.encode())
    other = bench.client.fork(0)
    other.say("Something else.")
    bench.send(other)
    assert bench.row["window"] == window


def test_an_overflow_is_folded_and_sent_again_by_the_proxy(proxy):
    with wired(proxy, "chat", model="house-model") as link:
        link.provider.window = 20_000
        link.run_until_folded()
        assert len(link.provider.refusals) == 1


@pytest.mark.parametrize(
    ("host", "dollars_as"), [("api.deepseek.com", "deepseek-v4-pro"), ("open.bigmodel.cn", "house-model")]
)
def test_a_claude_name_on_another_makers_host_is_not_claude(host, dollars_as):
    bench = Bench(model="claude-opus-5-6", thinking="adaptive")
    bench.origin = f"https://{host}"
    exchange = bench.run_until_fold()
    assert exchange.prompt.of_kind("thinking")
    assert '"1h"' not in json.dumps(exchange.body)
    assert bench.row["dollars"] == tariff_of(dollars_as, bench.origin, Config()).prices.dollars


@pytest.mark.parametrize(
    ("host", "prefix", "has_money", "folds_early"),
    [
        ("coding.dashscope.aliyuncs.com", "", False, False),
        ("ark.cn-beijing.volces.com", "/api/coding", False, False),
        ("api.githubcopilot.com", "", False, False),
        ("open.bigmodel.cn", "/api/coding", False, True),
        ("ark.cn-beijing.volces.com", "/api", True, True),
    ],
)
def test_a_plan_shows_no_money_and_one_that_counts_requests_folds_only_to_fit(
    host, prefix, has_money, folds_early
):
    bench = Bench("chat", config={"models": {"kimi-k2.5": {"window": 150_000}}})
    bench.origin, bench.prefix, bench.provider.window = f"https://{host}", prefix, 150_000
    bench.run_until_fold()
    assert (bench.row["dollars"] is not None, bench.row["unfolded"] < 100_000) == (has_money, folds_early)
    assert not bench.provider.refusals


@pytest.mark.shared_proxy
def test_copilot_is_told_that_a_hidden_round_is_not_the_users(proxy):
    with wired(proxy, "chat", tools=OWN_TOOLS) as link:
        link.client.say("Go.")
        scripted(link, Reply(calls=(Call("hc_status"),)), Reply("Done."))
        link.client.send(link.base, {"X-Initiator": "user"})
        assert [each.headers["x-initiator"] for each in link.provider.received] == ["user", "agent"]


@pytest.mark.parametrize(
    ("model", "least_window"),
    [
        ("qwen3.6-flash", 1_000_000),
        ("qwen3.8-max", 1_000_000),
        ("qwen3-coder-next", 256_000),
        ("mimo-v2.5-pro", 1_000_000),
        ("kimi-k2.6", 256_000),
        ("doubao-seed-2-0-pro-260215", 256_000),
        ("claude-sonnet-4-5[1m]", 1_000_000),
        ("glm-5.2[1m]", 1_000_000),
    ],
)
def test_todays_models_have_a_window_and_a_price(model, least_window):
    tariff = tariff_of(model, "https://gateway.example", Config())
    assert least_window <= tariff.window < least_window * 1.1
    assert tariff.prices.dollars


def test_each_of_qwens_tiers_is_known():
    tariff = tariff_of("qwen3-coder-plus", "https://dashscope.aliyuncs.com", Config())
    sizes = (30_000, 40_000, 130_000, 260_000)
    assert [tariff.prices_at(size).dollars for size in sizes] == [1, 1.8, 3, 6]
    assert [tariff.tier_start_near(size) for size in sizes] == [32_000, 32_000, 128_000, 256_000]


def test_a_fold_keeps_requests_out_of_qwens_dearer_tier():
    def largest_request(**prices):
        # Reads are so cheap that they alone would call for no fold yet.
        config = {"models": {"qwen3-coder-plus": {"cacheReadPrice": 0.06, **prices}}}
        bench = Bench("chat", model="qwen3-coder-plus", config=config, system="Work with care. " * 18_000)
        bench.origin = "https://dashscope.aliyuncs.com"
        bench.client.say("Go.")
        call = Call("Bash", {"command": f"make {len(prices)}"})  # the same steps would get the same folds
        bench.provider.script = lambda prompt: Reply(calls=(call,))
        for step in range(40):
            bench.send()
            bench.client.answer(f"step {step} built one more part of the shop\n" * 90)
        return max(each.usage.input for each in bench.provider.received)

    assert largest_request() < 128_000 < largest_request(inputPrice=1.8)  # one price means no tiers


@pytest.mark.parametrize(
    "host",
    [
        *("europe-west4-aiplatform.googleapis.com", "shop.cognitiveservices.azure.com"),
        *("token-plan-cn.xiaomimimo.com", "tokenhub.tencentmaas.com", "api.stepfun.ai"),
    ],
)
def test_regional_and_plan_hosts_count_as_model_hosts(host):
    assert is_within(host, MODEL_HOSTS)


@pytest.mark.shared_proxy
@pytest.mark.parametrize(("token", "is_signed"), [("sk-ant-oat01-made-up", True), ("made-up-key", False)])
def test_a_subscriptions_request_with_a_hash_of_its_body_passes_untouched(proxy, token, is_signed):
    system = "x-anthropic-billing-header: cc_version=2.1.358.7c2; cc_entrypoint=cli; cch=dbc9c;"
    with wired(proxy, system=system, tools=OWN_TOOLS) as link:
        link.client.say("Go.")
        sent = json.dumps(link.client.body()).encode()
        link.client.send(link.base, {"Authorization": f"Bearer {token}"})
        assert (link.last.raw == sent) == is_signed


def test_a_compaction_by_the_provider_is_billed_apart_from_the_context(proxy, hctx):
    summary = {"type": "compaction", "input_tokens": 180_000, "output_tokens": 3500}
    turn = {"input_tokens": 23_000, "output_tokens": 1000}
    reply = {"content": [], "usage": turn | {"iterations": [summary, turn | {"type": "message"}]}}
    asked(proxy, "/v1/messages", {"model": "claude-opus-5-6", "messages": [GO]}, reply)
    hctx("stop")
    assert (ledger.totals().input_tokens, ledger.totals().output_tokens) == (203_000, 4500)


def framed(event):
    """Amazon's event stream: two lengths, a checksum, the headers, the payload, a checksum."""
    header = b"\x0b:event-type\x07\x00\x05chunk"
    payload = json.dumps({"bytes": base64.b64encode(json.dumps(event).encode()).decode()}).encode()
    lengths = struct.pack(">II", 16 + len(header) + len(payload), len(header))
    frame = lengths + struct.pack(">I", zlib.crc32(lengths)) + header + payload
    return frame + struct.pack(">I", zlib.crc32(frame))


def test_the_usage_in_bedrocks_stream_is_read():
    wire, _ = endpoint_at("/model/us.anthropic.claude-sonnet-4-5-v1%3A0/invoke-with-response-stream")
    start = {
        "type": "message_start",
        "message": {"usage": {"input_tokens": 7, "cache_read_input_tokens": 90}},
    }
    stream = framed(start) + framed({"type": "message_delta", "usage": {"output_tokens": 5}})
    assert usage_in(wire, stream) == (Usage(97, 90, output=5), [])
    assert endpoint_at("/model/amazon.nova-pro-v1%3A0/invoke") is None


def sending(bench, change):
    """From now on, the client changes each body before it sends it."""
    body = bench.client.body
    bench.client.body = lambda: change(body())
    return bench


@pytest.mark.parametrize(("model", "refusals"), [("anthropic/claude-opus-5.6", 0), ("house-claude", 1)])
def test_claude_behind_a_chat_gateway_sheds_its_bound_thinking(model, refusals):
    bench = Bench("chat", model=model)
    bench.provider.binds_thinking = True
    bench.run_until_fold()
    bench.run_until_fold()
    assert bench.run(5).prompt.of_kind("thinking")
    assert len(bench.provider.refusals) == refusals


def test_turn_scoped_entries_are_not_merged_into_the_lasting_one():
    def as_claude_code(body):
        first, *rest = body["messages"]
        messages = [first, {"role": "system", "content": "Be brief.", "output_config": {"effort": "high"}}]
        for at, message in enumerate(
            [{"role": "user"}, *(each for each in rest if each["role"] != "system")]
        ):
            messages += [message] if at else []
            if message["role"] == "user":
                messages.append(
                    {"role": "system", "content": f"For now {at}.", "clear_at": "next_user_message"}
                )
        return body | {"messages": messages}

    bench = sending(Bench(), as_claude_code)
    lasting = bench.run_until_fold().body["messages"][2]
    assert (lasting["content"], lasting["output_config"]) == (
        [{"type": "text", "text": "Be brief."}],
        {"effort": "high"},
    )
    assert "clear_at" not in lasting
    assert not bench.provider.refusals


def test_folded_configuration_updates_are_kept_apart():
    settings = [{"reasoning": {"effort": "low"}}, {"tools": {"remove": ["a"]}}, {"tools": {"add": ["b"]}}]

    def with_updates(body):
        items, waiting = [], [{"type": "configuration_update"} | each for each in settings]
        for item in body["input"]:
            if waiting and item["type"] == "reasoning":
                items.append(waiting.pop(0))
            items.append(item)
        return body | {"input": [item for item in items[1:] if item.get("role") != "developer"]}

    bench = sending(Bench("responses"), with_updates)
    bench.run_until_fold()
    updates = [
        item for item in bench.run_until_fold().body["input"] if item["type"] == "configuration_update"
    ]
    assert updates == [{"type": "configuration_update"} | each for each in settings]
    assert not bench.provider.refusals


def marked_as_by_qwen_code(body):
    for message in (body["messages"][0], body["messages"][-1]):
        message["content"] = as_blocks(message["content"])
        message["content"][-1]["cache_control"] = {"type": "ephemeral"}
    return body


@pytest.mark.parametrize(
    ("variant", "model", "change"),
    [("responses", "gpt-6.1", dict), ("chat", "qwen3.8-max", marked_as_by_qwen_code)],
)
def test_a_cache_that_hits_only_at_marks_keeps_the_summaries_across_a_fold(variant, model, change):
    bench = sending(Bench(variant, model=model, system="Work well. " * 400), change)
    first = bench.run_until_fold()
    marked = [at for at, piece in enumerate(first.prompt.pieces) if piece.cache_seconds]
    assert REF.search(first.prompt.pieces[marked[-2]].text)
    opening = sum(piece.tokens for piece in first.prompt.pieces[: marked[-3] + 1])
    assert bench.run_until_fold().usage.read >= opening > 1024
    assert not bench.provider.refusals


@pytest.mark.parametrize(
    ("variant", "host", "model", "extra", "lifetime"),
    [
        ("chat", "api.moonshot.cn", "kimi-k3", {}, 300),
        ("chat", "api.moonshot.cn", "kimi-k3", {"prompt_cache_options": {"ttl": "1h"}}, 3600),
        ("chat", "dashscope.aliyuncs.com", "qwen4-max", {}, 3600),
        ("responses", "api.openai.com", "gpt-6.1", {}, 1800),
    ],
)
def test_a_cache_counts_as_expired_after_its_lifetime(variant, host, model, extra, lifetime):
    bench = Bench(variant, model=model, extra=extra)
    bench.origin = f"https://{host}"
    bench.run_until_fold()
    bench.run(5)
    bench.step(pause=lifetime - 1)
    bench.step(pause=lifetime + 1)
    assert [attempt.new_fold for attempt in bench.sent[-2:]] == [False, True]


def test_a_small_window_and_a_strict_template_together():
    bench = without_images(Bench("chat", model="local-gemma"))
    bench.provider.window = 20_000
    for _ in range(25):
        plain_step(bench)
    assert (bench.sent[-1].form.alternates, bench.row["window"]) == (True, 20_000)


@pytest.mark.parametrize(
    ("variant", "model", "sign", "was_sent"),
    [
        ("responses", "gpt-6.1", b"prompt_cache_breakpoint", False),
        ("chat", "claude-opus-5-6", b"reasoning_details", True),
    ],
)
def test_a_fold_of_0_2_goes_out_as_it_did(variant, model, sign, was_sent):
    bench = Bench(variant, model=model)
    bench.run_until_fold()
    attempt = bench.sent[-1]
    old = replace(attempt.fold, summaries=tuple(each._replace(notes="") for each in attempt.fold.summaries))
    request, history = attempt.request, attempt.reading.history
    as_then = view.render(request.wire, request.body, history, attempt.form._replace(fold=old))
    assert (sign in as_then, sign in attempt.body) == (was_sent, not was_sent)


def test_where_cache_reads_cost_next_to_nothing_a_fold_waits_until_it_is_free():
    bench = Bench("chat", model="mimo-v2.5-pro")
    bench.run(90)
    assert not any(attempt.fold for attempt in bench.sent)
    bench.step(pause=3600)  # which teaches that the cache does not last so long
    bench.step(pause=3600)
    assert bench.sent[-1].new_fold


@pytest.mark.parametrize(("model", "read_price"), [("deepseek-v4-flash", 0.02), ("mimo-v2.5-pro", 0.008)])
def test_there_a_conversation_that_never_folds_pays_under_two_percent_for_our_tools(model, read_price):
    bills = []
    for ours in ([], our_tools(Config({}))):
        bench = Bench("chat", model=model, tools=["Bash", *ours], system="Work with care. " * 2500)
        bench.caller = replace(bench.caller, may_serve=False)
        bench.run(60)
        assert not any(attempt.fold for attempt in bench.sent)
        bills.append(sum(each.usage.input_cost(read_price) for each in bench.provider.received))
    assert bills[0] < bills[1] < 1.02 * bills[0]
