"""What stays in view across a fold, for the shapes that particular clients send."""

import json
from dataclasses import replace
from unittest.mock import patch

import pytest

from hctx_addons.engine.summary import summaries
from hctx_cli.simulator.client import User
from hctx_cli.simulator.provider import Call, Reply
from hctx_core.tools.recall import recall
from tests.agent import ROOT
from tests.hctx_addons.bench import REF, Bench, restored


def did(bench, call, output):
    bench.provider.script = lambda prompt: Reply(calls=(call,))
    bench.step()
    bench.client.answer(output)
    bench.provider.script = bench.agent.reply


def folded(bench, change):
    """The forwarded body of a long conversation whose body was changed first."""
    bench.run(45)
    bench.agent.go_on(bench.client)
    body = json.loads(json.dumps(bench.client.body()))
    change(body)
    bench.now += 10**6
    attempt = bench.prepare(body=body | {"model": "another-model"})
    assert attempt.fold.cut > 30
    return json.loads(attempt.body)


@pytest.mark.parametrize(
    "block", [{"type": "tool_reference", "tool_name": "Deploy"}, {"type": "not_yet_invented", "state": 7}]
)
def test_a_step_that_declares_tools_or_holds_the_unknown_stays_whole(block):
    def change(body):
        result = next(
            b
            for m in body["messages"]
            for b in m["content"]
            if isinstance(b, dict) and b["type"] == "tool_result"
        )
        result["content"] = [block]

    bench = Bench()
    body = folded(bench, change)
    assert json.dumps(block) in json.dumps(body)
    assert bench.provider.ask(bench.client.path, body).refusal is None


def test_folded_system_entries_become_one_with_the_latest_settings():
    def change(body):
        messages = body["messages"] = [each for each in body["messages"] if each["role"] != "system"]
        turns = [at for at, each in enumerate(messages) if each["role"] == "assistant"]
        for at, text, effort in [(turns[5], "on", "high"), (turns[3], "off", "low"), (turns[0], "on", "low")]:
            messages.insert(at, {"role": "system", "content": text, "output_config": {"effort": effort}})

    messages = folded(Bench(), change)["messages"]
    (at,) = (at for at, each in enumerate(messages) if each["role"] == "system")
    assert [block["text"] for block in messages[at]["content"]] == ["off", "on"]
    assert messages[at]["output_config"] == {"effort": "high"}
    assert "<hypercontext>" in messages[at - 1]["content"][0]["text"]
    assert messages[at + 1]["role"] == "assistant"


def test_state_items_of_responses_outlast_the_fold():
    items = [
        {"type": "configuration_update", "effort": "high"},
        {"type": "additional_tools", "tools": []},
        {"type": "novel", "x": 1},
    ]

    def change(body):
        at = next(at for at, item in enumerate(body["input"]) if item.get("type") == "function_call_output")
        body["input"][at:at] = items

    forwarded = folded(Bench("responses"), change)["input"]
    assert [item for item in forwarded if item in items] == [items[2], *items[:2]]


def test_a_full_set_of_cache_marks_makes_room_for_ours():
    def change(body):
        mark = {"cache_control": {"type": "ephemeral"}}
        body["system"] = [{"type": "text", "text": text} | mark for text in "ab"]
        body["tools"][-1] |= mark

    bench = Bench()
    body = folded(bench, change)
    exchange = bench.provider.ask(bench.client.path, body)
    marked = [piece.text for piece in exchange.prompt.pieces if piece.cache_seconds]
    assert (exchange.refusal, len(marked)) == (None, 4)
    assert marked[2].endswith("</episode>")
    assert "cache_control" in body["tools"][-1]


def test_a_new_episode_leaves_the_cache_of_those_before_it_and_a_chapter_that_of_the_opening(monkeypatch):
    bench = Bench("anthropic-bound", system="Long enough to be cached. " * 600)
    bench.run_until_fold()
    kept = bench.sent[-1].fold.summaries[-1]
    for most_summaries in (99, 1):
        monkeypatch.setattr(summaries, "MOST_SUMMARIES", most_summaries)
        exchange = bench.run_until_fold()
        first, pieces = bench.sent[-1].fold.summaries[0], exchange.prompt.pieces
        assert first.is_chapter == (most_summaries == 1)
        ends = first if first.is_chapter else kept
        at = next(at for at, piece in enumerate(pieces) if piece.text.endswith(ends.text))
        cached = pieces[:at] if first.is_chapter else pieces[: at + 1]
        assert exchange.usage.read == sum(piece.tokens for piece in cached)


@pytest.mark.parametrize("variant", ["anthropic", "responses", "gemini"])
def test_a_token_count_and_the_clients_compaction_get_the_view_and_make_no_fold(variant):
    bench = Bench(variant)
    bench.run_until_fold()
    fold = bench.sent[-1].fold
    bench.agent.go_on(bench.client)
    bench.now += 10**6
    counting = {"anthropic": "/v1/messages/count_tokens", "responses": "/v1/responses/input_tokens"}
    count = bench.prepare(path=counting.get(variant, "/v1beta/models/gemini-3:countTokens"))
    bench.client.say("You are performing a CONTEXT CHECKPOINT COMPACTION.")
    compaction = bench.prepare(replace(bench.client, tools=[]))
    assert [(each.fold, each.state) for each in (count, compaction)] == [(fold, None)] * 2


def test_a_long_paste_stays_whole_while_it_is_the_task_and_keeps_its_ends_after():
    bench = Bench()
    bench.step()
    bench.agent.go_on(bench.client)
    paste = (
        "Why does this fail?\n"
        + "".join(f"log line {n}\n" for n in range(900))
        + "Fix it, but leave the schema."
    )
    bench.client.say(paste)
    bench.provider.script = lambda prompt: Reply(calls=(Call("Read", {"file_path": f"{ROOT}/src/cart.py"}),))
    assert paste in bench.run_until_fold().text
    bench.agent.go_on(bench.client)
    bench.client.say("Next thing.")
    view = bench.run_until_fold().text
    assert paste not in view
    assert all(end in view for end in ("Why does this fail?", "Fix it, but leave the schema."))
    assert paste in restored(view)[0]


def test_rules_skills_answers_and_open_tasks_stay():
    bench, rules = Bench(), "".join(f"Rule {n}: keep it so.\n" for n in range(300))
    did(bench, Call("Bash", {"command": "cat .agents/skills/ship/SKILL.md"}), rules)
    did(
        bench,
        Call("AskUserQuestion", {"questions": ["Which?"]}),
        "The user chose the second, " + "and why " * 90 + "so.",
    )
    for number, subject in enumerate(["Write the parser", "Ship the release"], 1):
        did(bench, Call("TaskCreate", {"subject": subject}), f"Task #{number} created")
    did(bench, Call("TaskUpdate", {"taskId": "1", "status": "completed"}), "Updated")
    with patch.object(summaries, "MOST_SUMMARIES", 1):
        while not (bench.sent[-1].fold and bench.sent[-1].fold.summaries[0].is_chapter):
            view = bench.step().text
    assert all(f"| {rule}" in view for rule in rules.splitlines())
    assert "and why " * 90 + "so." in view
    assert ("Ship the release" in view, "Write the parser" in view) == (True, False)


def test_the_working_set_has_the_historys_edits_applied_and_not_those_that_failed():
    bench, path = Bench(), f"{ROOT}/tax.py"
    did(
        bench,
        Call(
            "Write",
            {
                "file_path": path,
                "content": "def rate_for(region):\n    return lookup(region) * 1.19\n\nLAST = 1\n",
            },
        ),
        "Written.",
    )
    hunk = " def rate_for(region):\n-    return lookup(region) * 1.19\n+    return lookup(region) * 1.07"
    patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n{hunk}\n*** End Patch"
    did(bench, Call("apply_patch", {"input": patch}), "Success.")
    did(
        bench,
        Call("Edit", {"file_path": path, "old_string": "LAST = 1", "new_string": "LAST = 2"}),
        "<tool_use_error>No.",
    )
    bench.run_until_fold()
    assert (
        "|def rate_for(region):\n|    return lookup(region) * 1.07\n|\n|LAST = 1\n"
        in bench.sent[-1].fold.working_set
    )


def test_codex_code_mode_is_read_through_its_script_and_wrapper():
    bench = Bench("responses")
    output = "\n".join([*(f"test_{n} ... ok" for n in range(90)), "error: test_refund failed"])
    script = 'text(await tools.exec_command({cmd: "cargo test \\"refund\\""}))'
    did(bench, Call("exec", script), json.dumps({"chunk_id": "a1", "exit_code": 101, "output": output}))
    line, quoted = (
        bench.run_until_fold()
        .text.partition('- $ cargo test "refund" → exit 101')[2]
        .split("\n- ")[0]
        .split("\n", 1)
    )
    assert "| error: test_refund failed" in quoted
    assert [piece.text for piece in recall(REF.search(line)[0], project="")] == [output]


@pytest.mark.parametrize(
    "rules", [{"tools": ["mcp__tracker__*"]}, {"paths": ["specs"]}, {"paths": ["Specs/*.md"]}]
)
def test_what_the_users_rules_name_is_never_folded(rules):
    bench, text = Bench(config={"compression": {"neverFold": rules}}), "The spec.\n" * 200
    did(bench, Call("mcp__tracker__get", {"path": "C:\\shop\\specs\\cart.md"}), text)
    bench.run_until_fold()
    assert text in [piece.text for piece in bench.run_until_fold().prompt.of_kind("result")]


@pytest.mark.parametrize(("profile", "kept"), [("aggressive", 7), ("balanced", 10), ("careful", 60)])
def test_each_profile_keeps_its_newest_steps_and_leaves_a_short_conversation_alone(profile, kept):
    bench = Bench("chat", config={"profile": profile, "models": {"kimi-k2.5": {"window": 1_000_000}}})
    for _ in range(7):
        bench.step(pause=10**5)
    assert not any(attempt.body for attempt in bench.sent)
    bench.run_until_fold()
    history, cut = bench.sent[-1].reading.history, bench.sent[-1].fold.cut
    assert cut == max(history.length - kept, history.turn_start() - (kept + 1) // 2)


def test_a_small_window_is_never_outgrown_and_the_oldest_words_go_behind_a_reference():
    bench = Bench("chat", config={"profile": "careful", "models": {"kimi-k2.5": {"window": 60_000}}})
    bench.provider.window = 48_000
    for number in range(260):
        bench.agent.go_on(bench.client)
        bench.client.say(f"Request {number}: " + "please be careful. " * 20)
        view = bench.send().text
    assert bench.provider.refusals == []
    said = [
        entry.text
        for entry in bench.client.history
        if isinstance(entry, User) and entry.text.startswith("Request")
    ]
    assert all(text in view for text in said[-40:])
    assert said[3] not in view
    assert "are left out for room" in view
    known = view + restored(view)[0]
    assert all(text in known for text in said)


def test_names_do_not_crowd_a_small_window():
    bench = Bench("chat", config={"models": {"kimi-k2.5": {"window": 32_000}}})
    bench.provider.window = 26_000
    for file in range(120):
        code = "".join(f"def handle_case_{file}_{n}():\n    pass\n" for n in range(150))
        did(bench, Call("Read", {"file_path": f"{ROOT}/cases_{file}.py"}), code)
    assert bench.provider.refusals == []
    assert max(each.fold.size for each in bench.sent if each.fold) < 25_000


def test_a_fold_is_free_once_the_cache_has_expired():
    warm, cold = Bench(cache_lifetime="5m"), Bench(cache_lifetime="5m")
    warm.run_until_fold()
    cold.client.say("Another conversation.")
    cold.run_until_fold()
    for bench, pause in ((warm, 200), (cold, 400)):
        bench.run(6)
        bench.step(pause=pause)
    assert (warm.sent[-1].new_fold, cold.sent[-1].new_fold) == (False, True)


@pytest.mark.parametrize("variant", ["anthropic-bound", "chat", "responses", "gemini"])
def test_a_huge_failure_is_digested_before_it_is_first_sent_unless_it_is_asked_for_again(variant):
    bench, tests = Bench(variant), Call("Bash", {"command": "pytest"})
    log = "Exit code 1\n" + "".join(f"test_{n} PASSED\n" for n in range(2000)) + "FAILED test_refund\n"
    bench.caller = replace(bench.caller, shrinks="all")
    did(bench, tests, log)
    bench.provider.script = lambda prompt: Reply(calls=(tests,))
    first = bench.send()
    assert "test_1000 PASSED" not in first.text
    assert all(fact in first.text for fact in ("Exit code 1", "FAILED test_refund"))
    assert restored(first.text)[0] == log

    bench.restart()
    bench.client.answer(log + "again")
    again = bench.send()
    assert again.text.startswith(first.text)
    assert again.text.count("test_1000 PASSED") == 1
    assert bench.provider.refusals == []


LONG_RUN = "".join(f"test_{n} PASSED\n" for n in range(2000)) + "FAILED test_refund\n"


def test_a_run_after_an_edit_is_digested_again_unless_the_user_keeps_that_command_whole():
    bench = Bench(config={"compression.neverFold.commands": ["make check"]})
    bench.caller = replace(bench.caller, shrinks="all")
    for _ in range(2):
        did(bench, Call("Bash", {"command": "pytest"}), LONG_RUN)
        did(bench, Call("Edit", {"file_path": "a.py", "old_string": "1", "new_string": "2"}), "Updated.")
    assert "test_1000 PASSED" not in bench.send().text
    did(bench, Call("Bash", {"command": "cd app && make check"}), LONG_RUN)
    assert bench.send().text.count("test_1000 PASSED") == 1


@pytest.mark.parametrize(("second", "is_digested"), [("ruff check", True), ("cat a.py", False)])
def test_the_commands_of_a_codex_script_are_digested_each_under_its_exit_code(second, is_digested):
    bench = Bench()
    bench.caller = replace(bench.caller, shrinks="all")
    script = "".join(f'text(await tools.exec_command({{"cmd": "{cmd}"}}));' for cmd in ("pytest", second))
    runs = [{"exit_code": 1, "output": LONG_RUN}, {"exit_code": 0, "output": "All checks passed"}]
    printed = "Script completed\nWall time 1 seconds\nOutput:\n\n" + "\n".join(map(json.dumps, runs))
    did(bench, Call("exec", {"input": script}), printed)
    view = bench.send().text
    assert ("test_1000 PASSED" not in view) == is_digested
    if is_digested:
        assert "| 2001: FAILED test_refund\nExit code 0\nAll checks passed" in view
        assert "Exit code 1\n[HyperContext kept" in view
        assert restored(view)[0] == LONG_RUN


def test_reading_folded_text_again_counts_as_our_cost():
    bench, read = Bench(), Call("Read", {"file_path": f"{ROOT}/notes.py"})
    text = "".join(f"{n + 1}\tSOME_SETTING_{n} = compute({n})\n" for n in range(90))
    did(bench, read, text)
    bench.run_until_fold()
    assert bench.row["direct_cost"] > 0
    did(bench, read, text)
    bench.send()
    assert (bench.row["direct_cost"], bench.row["cost"] > 0, bench.row["recalls"]) == (0, True, 1)


def test_a_summary_names_its_root_and_says_how_a_command_stands():
    bench = Bench()
    did(
        bench,
        Call("Bash", {"command": "make"}),
        "Wall time: 1 seconds\nProcess running with session ID 7\nOutput:\n",
    )
    quoting = "<tool_use_error>String to replace not found.\n" + "def quoted_code():\n    return 1\n" * 30
    did(
        bench,
        Call("Edit", {"file_path": f"{ROOT}/src/cart.py", "old_string": "a", "new_string": "b"}),
        quoting,
    )
    view = bench.run_until_fold().text
    assert "- $ make → still running, no output\n- Edit {root}/cart.py → failed" in view
    assert f"{{root}} is {ROOT}/src>" in view
    assert "| <tool_use_error>String to replace not found." in view


def test_a_command_that_is_run_again_keeps_its_failure_and_only_its_last_output():
    bench, tests = Bench(), Call("Bash", {"command": "make check"})
    passes = "".join(f"case {n} ok\n" for n in range(60))
    did(bench, tests, f"{passes}FAILED refund: off by one\n")
    did(bench, tests, f"{passes}60 passed in 1.1s\n")
    did(bench, tests, f"{passes}60 passed in 2.2s\n")
    episode = bench.run_until_fold().text.partition("</episode>")[0]
    assert episode.count("- $ make check") == 2
    assert [text in episode for text in ("FAILED refund", "1.1s", "2.2s")] == [True, False, True]
