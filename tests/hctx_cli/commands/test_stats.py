import json
import time

import pytest

from hctx_cli.simulator.provider import Call, Reply
from hctx_core import home
from hctx_core.index import ledger, tool_use
from hctx_core.remedies import remedy_for
from tests.hctx_addons.bench import Bench
from tests.hctx_addons.test_definitions import ROLLBACK, TOOLS, tool
from tests.recorded import Talk


def test_the_figures_are_the_providers_own_and_status_agrees(hctx, proxy):
    received = Talk(proxy, "one").go_on(60).provider.received
    totals = json.loads(hctx("stats", "--json").stdout)["totals"]
    assert totals["requests"] == 60
    assert totals["input_tokens"] == sum(exchange.usage.input for exchange in received)
    assert totals["cached_tokens"] == sum(exchange.usage.read for exchange in received)
    assert totals["folds"] > 0
    assert totals["estimated_tokens_avoided"] > 0
    assert json.loads(hctx("status", "--json").stdout)["totals"] == totals


def test_a_loss_is_shown_as_a_loss(hctx):
    ledger.record(input=1200, cache_read=600, direct_input=1000, cost=1.2e6, direct_cost=1e6, dollars=3)
    ledger.record(reason="the request is signed over its body")
    tool_use.record("/shop", "one", "ctx_execute", 50_000, 2000)
    tool_use.record("/shop", "one", f"{ledger.HOOK}SessionStart", 0, 1500)
    assert hctx("stats").stdout.splitlines() == [
        "All projects, all time",
        "Requests  2 (0 folds, 0 recalls)",
        "Tokens    1,200 sent, 50% from the cache; an estimated 200 added",
        "Bill      an estimated net loss of 20.0%",
        "Money     $3.60 spent, an estimated $0.60 lost",
        "Sandbox   48.0 KB kept out of the context (50.0 KB taken in, calls: 1)",
        "Hooks     1.5 KB more returned than taken in (0 B taken in, calls: 1)",
        "Not folded:",
        "       1  the request is signed over its body",
        " " * 10 + remedy_for("the request is signed over its body").text,
    ]


def test_a_folder_that_is_gone_is_not_taken_for_the_repository_around_it(hctx, tmp_path):
    (tmp_path / ".git").mkdir()
    gone = home.stored_name(tmp_path.resolve() / "old")
    ledger.record(project=gone)
    stats = json.loads(hctx("stats", "--json", "--project", gone).stdout)
    assert (stats["project"], stats["totals"]["requests"]) == (gone, 1)


def test_it_names_the_tools_and_servers_that_are_carried_and_never_called(hctx):
    idle = ["mcp__tracker__open", "mcp__tracker__close", "mcp__cloud__logs"]
    bench = Bench(tools=[*TOOLS, *map(tool, idle)])
    bench.provider.script = lambda prompt: Reply(calls=(ROLLBACK, Call("Read"), Call("Bash")))
    bench.agent.run, bench.now = lambda call: "Fine.", time.time() - 3 * 86_400
    bench.run(2)
    bench.engine.flush()
    (carried,) = json.loads(hctx("stats", "--json").stdout)["definitions"].values()
    unused = [(each["name"], each["tools"]) for each in carried["unused"]]
    assert unused == [("tracker", 2), ("mcp__cloud__logs", 1), ("Deploy", 1), ("hypercontext", 1)]
    assert carried["size"] - carried["size_sent"] == bench.sent[-1].form.definitions.gain
    lines = hctx("stats").stdout.splitlines()
    assert lines[2].startswith("Tools     (unknown): 5 of 8 definitions folded, ")
    assert lines[3].endswith("KB  MCP server tracker (tools: 2)")
    assert json.loads(hctx("stats", "--json", "--since", "2d").stdout)["definitions"] == {}


def test_no_money_is_shown_without_a_price(hctx):
    ledger.record(input=500, direct_input=1000, cost=500, direct_cost=1000)
    output = hctx("stats").stdout
    assert "saving of 50.0%" in output
    assert "$" not in output


def test_since_and_project_narrow_it(hctx, tmp_path):
    here = home.project_of(tmp_path)
    ledger.record(project=here, input=1, time=time.time() - 3 * 86_400)
    ledger.record(project=here, input=10)
    ledger.record(project="/elsewhere", input=100)

    def tokens(*options):
        return json.loads(hctx("stats", "--json", *options, cwd=tmp_path).stdout)["totals"]["input_tokens"]

    assert (tokens(), tokens("--since", "2d"), tokens("--project")) == (111, 110, 11)
    assert tokens("--since", "9999-12-31") == 0
    refused = hctx("stats", "--since", "yesterday")
    assert refused.returncode == 2
    assert "'yesterday' is neither an age" in refused.stderr


def test_a_cheap_models_saving_does_not_hide_a_dear_ones_loss():
    ledger.record(cost=1e6, direct_cost=3e6, dollars=1)
    ledger.record(cost=1.5e6, direct_cost=1e6, dollars=14)
    assert ledger.totals().estimated_saving == pytest.approx(1 - 22 / 17)
    ledger.record(cost=2.5e6, direct_cost=5e6)  # at the others' mean price: $22 against $44
    assert ledger.totals().estimated_saving == pytest.approx(1 - 44 / 61)
