import time
from dataclasses import replace

import pytest

from hctx_addons.engine import LastRequest, entries_under, whole
from hctx_cli.simulator.client import ScriptedClient
from hctx_cli.simulator.provider import Provider, Reply, serve
from hctx_core.cleanup import retention
from hctx_core.index import originals, transcripts
from hctx_core.index.database import database
from hctx_core.index.originals import Holder
from hctx_core.original import Original
from hctx_core.reader import Reader
from hctx_core.search import Scope, describe_hits, search
from tests.hctx_addons.bench import Bench

KEY = "sk-ant-api03-" + "a1B2c3D4" * 8


def begun(*words, session="one"):
    bench = Bench()
    bench.caller = replace(bench.caller, session=session, project="shop")
    for text in words:
        bench.client.say(text)
    return bench


def keep(bench):
    attempt = bench.sent[-1]
    LastRequest.of(attempt, b"{}", time.time()).store()
    return transcripts.find(bench.caller.session, attempt.state.conversation)


def found(text, reader=None):
    return search(text, Scope(("shop",)), reader=reader)


def test_a_step_is_found_once_before_and_after_its_fold_and_not_while_the_asker_sees_it():
    bench = begun("Repair the checkout page.")
    bench.run(2)
    bench.agent.go_on(bench.client)
    bench.client.say("Mind the zeppelinmarble.")
    bench.run(2)
    transcript = keep(bench)
    asker = Reader("shop", ("one",), conversations=(transcript.conversation,))
    (before,) = found("zeppelinmarble")
    assert (before.title, before.step, before.speaker) == ("Repair the checkout page.", 2, "user")
    assert found("zeppelinmarble", asker) == []

    bench.run_until_fold()
    transcript = keep(bench)
    (after,) = found("zeppelinmarble", asker)
    assert (after.label, after.conversation) == ("compression/compression-message", transcript.conversation)
    assert [hit.ref for hit in found("zeppelinmarble")] == [after.ref]
    assert originals.exists(before.ref), "a reference that a search gave out still opens"
    numbers = [page.number for page in transcripts.pages_of(transcript)]
    assert numbers == [0, *range(bench.sent[-1].fold.cut + 1, transcript.steps + 1)]


def test_another_session_gets_the_title_but_no_key():
    bench = begun(f"Deploy the zeppelinmarble with {KEY} today.")
    bench.run(2)
    keep(bench)
    shown = describe_hits(found("zeppelinmarble", Reader("shop", ("two",))))
    assert "[opening of another conversation, user]" in shown
    assert "(from 'Deploy the zeppelinmarble with [masked] today.')" in shown
    assert "a1B2c3D4" not in shown
    assert KEY in describe_hits(found("zeppelinmarble"))


def test_a_prompt_that_a_hook_noted_too_is_found_once():
    bench = begun(
        "<user_query>Mind the zeppelinmarble.</user_query>\nThe client adds a long line of its own here."
    )
    bench.send()
    keep(bench)
    originals.store([Original(b"Mind the zeppelinmarble.")], Holder("shop", "one", "sandbox/session-event"))
    assert [hit.step for hit in found("zeppelinmarble")] == [0]


def test_a_rewound_step_is_no_longer_found():
    bench = begun("Repair the checkout page.")
    bench.run(2)
    bench.agent.go_on(bench.client)
    earlier = list(bench.client.history)
    for word in ("zeppelinmarble", "xylophonequartz"):
        bench.client.history = list(earlier)
        bench.client.say(f"Mind the {word}.")
        bench.send()
        keep(bench)
    assert (len(found("zeppelinmarble")), len(found("xylophonequartz"))) == (0, 1)


def test_an_old_opening_stays_while_its_conversation_is_in_use_and_then_goes():
    bench = begun("Mind the zeppelinmarble.")
    bench.run(3)
    transcript = keep(bench)
    database.execute_sql("UPDATE original SET last_used = 0")
    assert retention.expire(30) == 0
    database.execute_sql("UPDATE transcript SET time = 0")
    retention.expire(30)
    assert (found("zeppelinmarble"), transcripts.titles(), transcripts.pages_of(transcript)) == ([], {}, [])


@pytest.mark.parametrize(
    ("words", "title"),
    [
        (["<system-reminder>Rules.</system-reminder>\nFix   the\nlogin."], "Fix the login."),
        (["<environment_context>x</environment_context>", "修复登录页面"], "修复登录页面"),
        (["<command-name>/clear</command-name><command-args></command-args>", "Fix it all."], "Fix it all."),
        (["<command-name>/fix</command-name><command-args>the login page</command-args>"], "the login page"),
        (["<user_query>Fix the login.</user_query>"], "Fix the login."),
        (["hi", "Fix the login."], "Fix the login."),
        (["hi"], "hi"),
        (["long " * 100], "long " * 19 + "long…"),
    ],
)
def test_the_title_is_the_first_real_request(words, title):
    bench = begun(*words)
    bench.send()
    assert keep(bench).title == title


@pytest.mark.parametrize("wire", ["anthropic", "chat", "responses", "gemini"])
def test_the_closing_reply_is_kept_although_no_request_ever_holds_it(hctx, proxy, wire):
    client = ScriptedClient(wire)
    client.say("Where is the fault?")
    with serve(Provider(lambda _: Reply("In the zeppelinmarble."))) as url:
        client.send(f"{proxy}/bili/{url}", {"x-session-id": "one"})
    hctx("stop")
    (conversation,) = transcripts.titles()
    pages = transcripts.pages_of(transcripts.find("one", conversation))
    said = [(each["role"], each["text"]) for page in pages for each in whole(entries_under(page.ref))]
    assert [said[0], said[-1]] == [("user", "Where is the fault?"), ("assistant", "In the zeppelinmarble.")]
