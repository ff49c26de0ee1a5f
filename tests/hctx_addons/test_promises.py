"""The promises, over seeded histories with forks, rewinds, restarts and pauses, in every wire format."""

import json
import random
import re
import sqlite3

import pytest

from hctx_addons.engine import Engine, reasons
from hctx_cli.simulator.client import Result, Results, System, User
from hctx_cli.simulator.provider import Call, Refusal, Reply
from hctx_core import home
from hctx_core.cleanup import retention
from hctx_core.digest.terminal import clean
from hctx_core.index import database
from hctx_core.index.tables import OriginalRow
from tests.agent import ROOT, images_of, texts_of, with_results
from tests.hctx_addons.bench import REF, VARIANTS, Bench, restored

EVERYDAY = ("anthropic-bound", "chat", "responses", "gemini")  # the others are variations on these
every_format = pytest.mark.parametrize(
    "variant", [pytest.param(each, marks=[] if each in EVERYDAY else pytest.mark.long) for each in VARIANTS]
)


def seen(exchange):
    return [(piece.role, piece.kind, piece.text) for piece in exchange.prompt.pieces]


def summaries(attempt):
    fold = attempt.fold
    return "\n".join([*(summary.text for summary in fold.summaries), fold.working_set])


def check_nothing_is_lost(history, exchange):
    text, images = restored(exchange.text)
    known = exchange.text + text
    for original in texts_of(history):
        assert original in known or json.dumps(original, ensure_ascii=False)[1:-1] in known
    in_view = "".join(piece.text for piece in exchange.prompt.of_kind("image"))
    assert all(image in images or image in in_view for image in images_of(history))


def check_words_stay(history, exchange):
    view = exchange.text
    for entry in history:
        if isinstance(entry, User | System):
            assert entry.text in view
    todos = [
        call
        for entry in history
        if isinstance(entry, Reply)
        for call in entry.calls
        if call.name == "TodoWrite"
    ]
    assert not todos or todos[-1].arguments["todos"][0]["content"] in view
    # The ten newest steps, of which five may be from before the user's latest words.
    replies = [0, *(at for at, entry in enumerate(history) if isinstance(entry, Reply))]
    spoke = max(at for at, entry in enumerate(history) if isinstance(entry, User))
    oldest_kept = max(replies[-10:][0], [at for at in replies if at <= spoke][-5:][0])
    for entry in history[oldest_kept:]:
        for _, result in getattr(entry, "answers", ()):
            assert result.text in view or json.dumps(result.text, ensure_ascii=False)[1:-1] in view


def check_summaries_only_quote(history, attempt):
    typed = {entry.text for entry in history if isinstance(entry, User)}
    calls = [str(entry.calls) for entry in history if isinstance(entry, Reply)]
    source = clean("\n".join([*texts_of(history), *calls]))
    text = summaries(attempt)
    for words in sorted(typed, key=len, reverse=True):
        text = text.replace(f"<user>\n{words}\n</user>", "")
    for line in filter(None, text.splitlines()):
        if line.startswith("|"):
            assert re.sub(r"^\| ?[+-]?|…$", "", line).strip() in source
        elif line.startswith("> "):
            assert line[2:].removeprefix("[pending] ").rstrip(" …") in source
        else:
            assert "forged" not in line
            assert not line.startswith("<user>")


@every_format
@pytest.mark.parametrize("seed", [1, pytest.param(2, marks=pytest.mark.long)])
def test_the_promises_hold_through_forks_rewinds_and_restarts(variant, seed):
    bench, dice = Bench(variant, seed), random.Random(seed)
    # Each branch with what the provider saw at each of its lengths.
    branches, made = [(bench.client, {})], set()
    for _ in range(150):
        roll = dice.random()
        client, views = branches[-1] if dice.random() < 0.85 else dice.choice(branches)
        if roll < 0.05:
            bench.restart()
        elif roll < 0.08 and len(views) > 3:
            length = dice.choice([*sorted(views)[-12:], min(views)]) + 1
            client, views = client.fork(length), {at: view for at, view in views.items() if at < length}
            branches.insert(dice.randrange(len(branches) + 1), (client, views))
        exchange = bench.step(client, pause=dice.choice([5] * 30 + [400, 5000]))
        attempt, history = bench.sent[-1], client.history[:-1]
        assert not attempt.reason
        # A branch that goes on from the very step at which another folded takes that fold.
        made |= {(attempt.reading.history.length, attempt.fold.summaries)} if attempt.new_fold else set()
        if views and (attempt.reading.history.length, attempt.fold and attempt.fold.summaries) not in made:
            before = views[max(views)]
            assert seen(exchange)[: len(before)] == before
        views[len(history)] = seen(exchange)
        check_words_stay(history, exchange)
        if attempt.new_fold:
            check_nothing_is_lost(history, exchange)
            check_summaries_only_quote(history, attempt)
    assert bench.provider.refusals == []
    assert sum(attempt.new_fold for attempt in bench.sent) >= 3


@every_format
def test_the_same_request_gets_the_same_bytes_after_a_restart(variant):
    bench = Bench(variant)
    bench.run_until_fold()
    first = bench.sent[-1].body
    bench.engine = Engine()  # as after kill -9: nothing was flushed
    again = bench.prepare(bench.client.fork(-1))
    assert (again.body, again.new_fold) == (first, False)


@pytest.mark.parametrize("variant", [variant for variant in VARIANTS if "bound" not in variant])
def test_conversations_that_differ_in_one_old_result_share_no_fold(variant):
    bench = Bench(variant)
    bench.run_until_fold()
    other = bench.client.fork(-1)
    at = next(at for at, entry in enumerate(other.history) if isinstance(entry, Results))
    other.history[at] = with_results(other.history[at], lambda text: "another project's secret")
    first = bench.sent[-1].fold.summaries[0].ref
    assert first.encode() not in (bench.prepare(other).body or b"")
    assert "another project's secret" in restored(bench.run_until_fold(other).text)[0]
    assert "another project's secret" not in restored(bench.run_until_fold().text)[0]


@pytest.mark.parametrize("variant", ["chat", "gemini", "anthropic", "responses"])
@pytest.mark.parametrize(
    "left", ["[Old tool result content cleared]", "start… [9000 bytes omitted to conserve memory]"]
)
def test_a_fold_outlives_the_clients_own_clearing_and_a_new_opening(variant, left):
    bench = Bench(variant)
    bench.run_until_fold()
    whole, before = bench.client.fork(), bench.sent[-1].fold
    history = bench.client.history
    history[:8] = [with_results(entry, lambda text: left) for entry in history[:8]]
    history[0] = User(f"Resumed on another day. {history[0].text}")
    bench.restart()
    exchange = bench.step()
    assert bench.sent[-1].fold.summaries == before.summaries
    check_nothing_is_lost(whole.history, exchange)


@every_format
def test_nothing_is_folded_without_a_way_back(variant):
    bench = Bench(variant, config={"compression": {"serveTools": "never"}})
    bench.run_until_fold()
    for tools in (["Read", "Bash"], ["Read", "mcp__archives__decompress"]):
        restricted = bench.client.fork(-1)
        restricted.tools = tools
        attempt = bench.prepare(restricted)
        assert (attempt.body, attempt.reason) == (None, reasons.NO_WAY_BACK)


@every_format
def test_what_is_asked_for_again_comes_whole(variant):
    bench, path = Bench(variant), f"{ROOT}/notes.py"
    bench.agent.files[path] = "".join(f"FIRST_READ_{n} = compute({n})\n" for n in range(200))
    read = Call("Read", {"file_path": path})
    bench.provider.script = lambda prompt: Reply(calls=(read,))
    bench.step()
    first = bench.agent.run(read).text
    bench.agent.go_on(bench.client)
    del bench.agent.files[path]
    bench.provider.script = bench.agent.reply
    assert first not in bench.run_until_fold().text

    bench.provider.script = lambda prompt: Reply(calls=(Call("Bash", {"command": "true"}), read))
    bench.step()
    huge = "\n".join(f"recalled line {n}" for n in range(5000))
    bench.client.answer(huge, "File unchanged since last read.")
    bench.provider.script = bench.agent.reply
    for exchange in (bench.send(), bench.step(pause=10_000)):
        results = "".join(piece.text for piece in exchange.prompt.of_kind("result"))
        for text in (first, huge):
            assert text in results or json.dumps(text)[1:-1] in results
    assert bench.provider.refusals == []


@every_format
def test_unknown_fields_pass_untouched(variant):
    extra = {"safeguards": {"level": 1.10, "id": 10**40, "note": "\ud800"}}
    bench = Bench(variant, extra=extra)
    assert bench.run_until_fold().body["safeguards"] == extra["safeguards"]


@pytest.mark.parametrize(
    ("variant", "field"),
    [
        ("anthropic", "thread"),
        ("responses", "previous_response_id"),
        ("responses", "conversation"),
        ("gemini", "cachedContent"),
    ],
)
def test_history_held_by_the_server_passes_untouched(variant, field):
    bench = Bench(variant)
    bench.run_until_fold()
    attempt = bench.prepare(body=bench.client.fork(-1).body() | {field: "x"})
    assert (attempt.body, attempt.reason) == (None, reasons.HELD_BY_SERVER)


@every_format
def test_a_fault_forwards_the_last_good_view_and_the_new_messages(variant, monkeypatch):
    bench = Bench(variant)
    before = seen(bench.run_until_fold())
    monkeypatch.setattr("hctx_addons.engine.next_fold.fold_at", lambda *_: 1 / 0)
    exchange = bench.run(45)
    assert reasons.OUR_FAULT in {attempt.reason for attempt in bench.sent}
    assert seen(exchange)[: len(before)] == before
    check_nothing_is_lost(bench.client.history[:-1], exchange)

    monkeypatch.setattr("hctx_addons.engine.wire.view.render", lambda *_: 1 / 0)
    attempt = bench.prepare(bench.client.fork(-1))
    assert (attempt.body, attempt.reason) == (None, reasons.OUR_FAULT)


@every_format
def test_nothing_new_is_folded_while_the_index_cannot_be_written(variant, monkeypatch):
    monkeypatch.setattr(database, "_BRIEF_WAIT_MS", 1)
    bench = Bench(variant)
    before = seen(bench.run_until_fold())
    database.database.timeout = 0.001
    with sqlite3.connect(home.index_file(), isolation_level=None) as other:
        other.execute("BEGIN IMMEDIATE")
        exchange = bench.run(45)
        other.execute("ROLLBACK")
    other.close()
    assert reasons.INDEX_FAILED in {attempt.reason for attempt in bench.sent}
    assert seen(exchange)[: len(before)] == before
    check_nothing_is_lost(bench.client.history[:-1], bench.run_until_fold())


@every_format
def test_a_provider_that_refuses_every_fold_gets_the_original_and_is_spared_the_next(variant):
    bench = Bench(variant)
    bench.provider.refuse = lambda exchange: Refusal("no") if REF.search(exchange.text) else None
    while not bench.provider.refusals:
        exchange = bench.step()
    assert exchange.body == bench.client.fork(-1).body()
    refused = len(bench.provider.refusals)
    bench.run(10)
    assert (len(bench.provider.refusals), bench.sent[-1].reason) == (refused, reasons.REFUSED)


def test_thinking_that_turns_out_to_be_bound_is_stripped_from_then_on():
    bench = Bench("anthropic-bound", model="claude-of-a-gateway")
    bench.run_until_fold()
    assert len(bench.provider.refusals) == 2
    bench.run_until_fold()
    bench.run_until_fold()
    assert len(bench.provider.refusals) == 2


def test_cache_marks_that_were_refused_are_not_sent_again():
    bench = Bench()
    marks = lambda exchange: sum(bool(piece.cache_seconds) for piece in exchange.prompt.pieces)  # noqa: E731
    own = marks(bench.step())
    bench.provider.refuse = lambda exchange: Refusal("too many marks") if marks(exchange) > own else None
    bench.run_until_fold()
    bench.run_until_fold()
    assert bench.provider.refusals == ["too many marks"]


def test_retention_keeps_all_that_a_conversation_in_use_refers_to():
    idle, busy = Bench(seed=5), Bench(seed=6)
    gone = REF.findall(idle.run_until_fold().text)[0]
    busy.run_until_fold()
    for bench in (idle, busy):
        bench.restart()
    for table in ("original", "head"):
        database.database.execute_sql(f"UPDATE {table} SET last_used = last_used - 31 * 86400")
    exchange = busy.step()
    busy.restart()
    assert retention.expire(30) > 0
    assert not OriginalRow.select().where(OriginalRow.ref == gone).exists()
    check_nothing_is_lost(busy.client.history[:-1], exchange)
    # The client still has the idle one's history, and that fills the index again.
    check_nothing_is_lost(idle.client.history[:], idle.step())


def test_a_failed_result_is_never_shown_as_a_success():
    bench = Bench()
    bench.provider.script = lambda prompt: Reply(
        calls=(Call("Edit", {"file_path": "a.py", "old_string": "x", "new_string": "y"}),)
    )
    bench.step()
    bench.client.answer(Result("String not found.", is_error=True))
    bench.provider.script = bench.agent.reply
    assert "- Edit a.py → failed\n| String not found." in bench.run_until_fold().text
