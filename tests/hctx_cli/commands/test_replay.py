import json
import re
import shutil
import time
from dataclasses import replace
from pathlib import Path

import pytest

from hctx_cli.replay import runs
from hctx_cli.replay.report import replay_files
from hctx_cli.replay.transcripts import PLACES
from hctx_cli.saved_index import save_pending
from hctx_cli.simulator.client import ScriptedClient
from hctx_cli.simulator.our_tools import our_tools
from hctx_cli.simulator.provider import Provider, serve
from hctx_core.config import Config
from tests.agent import Agent

SAMPLES = Path(__file__).parent.parent / "replay" / "samples"
UNUSED = {"name": "Workflow", "description": "Runs a workflow. " * 1060, "input_schema": {"type": "object"}}


@pytest.fixture(autouse=True)
def no_client_folders(monkeypatch):
    for _, variable, _ in PLACES:
        monkeypatch.delenv(variable, raising=False)


def run_agent(requests, through="", tools=()):
    agent = Agent(3)
    provider, client = Provider(agent.reply, window=1_000_000), ScriptedClient("anthropic")
    client.system = "Take care. " * 3000
    client.extra = {"tools": [{"name": "Read", "input_schema": {"type": "object"}}, UNUSED, *tools]}
    with serve(provider) as url:
        for _ in range(requests):
            agent.go_on(client)
            client.send(through + url)
    return provider.received


def write_transcript(path, received, compact_after=None):
    """As Claude Code would have recorded these requests."""
    rows, usages = [], (exchange.usage for exchange in received)
    for number, message in enumerate(received[-1].body["messages"]):
        if message["role"] == "assistant":
            usage = next(usages)
            if usage is received[compact_after or 0].usage and compact_after:
                rows.append({"type": "system", "subtype": "compact_boundary"})
                rows.append({"type": "user", "isCompactSummary": True, "message": {"content": "So far."}})
            counts = {"input_tokens": usage.input * (not compact_after), "output_tokens": usage.output}
            message = message | {"id": f"msg_{number}", "model": "claude-sonnet-4-5", "usage": counts}
        rows.append({"type": message["role"], "message": message})
    now = time.time()
    lines = (
        json.dumps(row | {"uuid": str(at), "timestamp": (now + at) * 1000}) for at, row in enumerate(rows)
    )
    path.write_text("\n".join(lines))
    return path


def bill_of(received):
    return sum(exchange.usage.input_cost() + 5 * exchange.usage.output for exchange in received[:-1])


def test_it_follows_the_users_never_fold_but_not_their_pause(tmp_path):
    files = [write_transcript(tmp_path / "a.jsonl", run_agent(60))]

    def folded(**settings):
        return replay_files(files, Config({"compression": settings}), lambda size: None).folded["balanced"]

    paused, kept_whole = folded(paused=True), folded(neverFold={"tools": ["*"]})
    assert paused.folds > 0
    assert kept_whole.peak > paused.peak * 1.2


def test_it_foretells_what_the_real_proxy_is_billed(proxy, tmp_path, monkeypatch):
    direct, folded = run_agent(100), run_agent(100, f"{proxy}/bili/", our_tools(Config())[:2])
    monkeypatch.setitem(runs.RECALL_RATES, "balanced", 0)  # this agent makes none
    outcome = replay_files([write_transcript(tmp_path / "a.jsonl", direct)], Config(), lambda size: None)
    assert outcome.warnings == []
    assert outcome.direct.cost == pytest.approx(bill_of(direct), rel=0.05)
    assert outcome.folded["balanced"].cost == pytest.approx(bill_of(folded), rel=0.05)
    assert bill_of(folded) < 0.85 * bill_of(direct)

    # Recorded behind the proxy, the same session must not pass for one that went direct.
    recorded = [replace(each, usage=ours.usage) for each, ours in zip(direct, folded, strict=True)]
    save_pending()
    wide = Config({"models": {"claude-sonnet-4-5": {"window": 1_000_000}}})  # this agent never compacts
    again = replay_files([write_transcript(tmp_path / "b.jsonl", recorded)], wide, lambda size: None)
    assert (outcome.already_folded, again.already_folded) == (0, 1)
    assert again.direct.cost == pytest.approx(bill_of(direct), rel=0.05)


def test_a_folded_session_would_have_compacted_going_direct(tmp_path):
    received = run_agent(70)
    for exchange in received[20:]:
        exchange.usage = received[5].usage
    config = Config({"models": {"claude-sonnet-4-5": {"window": 100_000}}})
    outcome = replay_files([write_transcript(tmp_path / "a.jsonl", received)], config, lambda size: None)
    assert outcome.direct.compactions > outcome.folded["balanced"].compactions == 0
    assert 60_000 < outcome.direct.peak <= 70_000


def test_the_round_that_opens_a_folded_tool_is_billed(tmp_path):
    transcript = write_transcript(tmp_path / "a.jsonl", run_agent(8))
    plain = replay_files([transcript], Config(), lambda size: None)
    transcript.write_text(transcript.read_text().replace('"name": "Bash"', '"name": "Rare"'))
    held = replay_files([transcript], Config(), lambda size: None)
    assert held.direct.cost == plain.direct.cost > plain.folded["balanced"].cost
    assert held.folded["balanced"].cost > plain.folded["balanced"].cost + 2500


def test_an_avoided_compaction_is_counted_and_a_copied_session_is_billed_once(hctx, home, tmp_path):
    first = write_transcript(tmp_path / "a.jsonl", run_agent(70), compact_after=60)
    replayed = hctx("replay", first, shutil.copy(first, tmp_path / "b.jsonl"), "--html", tmp_path / "r.html")
    assert "Conversations: 1; requests: 69" in replayed.stdout
    assert re.search(r"as recorded +100% .* 1\n", replayed.stdout)
    assert re.search(r"balanced .* 0  \(1 avoided", replayed.stdout)
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "<polyline" in page
    assert "pytest -k" not in page
    assert not home.exists()


def test_it_finds_each_clients_sessions_and_short_ones_gain_only_from_folded_tools(hctx):
    assert "no transcripts were found in ~/.claude" in hctx("replay").stderr
    for sample, place in {
        "claude-code": ".qoder-cn/projects/-shop/a.jsonl",
        "claude-code-subagent": ".qoder-cn/projects/-shop/a/subagents/agent-1.jsonl",
        "codex": ".codex/sessions/2027/01/02/rollout-a.jsonl",
        "codebuddy": ".codebuddy/projects/shop/a.jsonl",
    }.items():
        (Path.home() / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(SAMPLES / f"{sample}.jsonl", Path.home() / place)
    (Path.home() / ".codebuddy/projects/shop/empty.jsonl").touch()
    replayed = hctx("replay")
    assert "Conversations: 4; requests: 25" in replayed.stdout
    assert "(a loss)" not in replayed.stdout
    hctx("config", "set", "compression.foldDefinitions", "false")
    assert "(a loss)" in hctx("replay").stdout
    assert "empty.jsonl holds no conversation" in replayed.stderr


def test_with_no_transcript_it_names_the_folders_that_it_searched(hctx, monkeypatch, tmp_path):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    assert f"no transcripts were found in {tmp_path}, ~/.codex" in hctx("replay").stderr
