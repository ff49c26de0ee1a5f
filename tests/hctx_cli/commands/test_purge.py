import json
import re
import time

import pytest

from hctx_addons.dashboard import pages, rendering
from hctx_addons.dashboard.purges import Purges
from hctx_cli.saved_index import save_pending
from hctx_core.config import Config
from hctx_core.index import ledger, originals
from hctx_core.index.database import database, open_index
from hctx_core.index.migrations import v008_owners
from hctx_core.index.originals import Holder
from hctx_core.original import Original
from hctx_core.search import catch_up
from hctx_core.tools.recall import recall
from tests.recorded import Talk


def on_disk(home):
    return b"".join(file.read_bytes() for file in (home / "data").iterdir())


def restores_all_refs(talk):
    refs = set(re.findall(r"ctx://[a-z2-7]{12}", talk.provider.received[-1].text))
    return bool(refs) and all(list(recall(ref, project="", full=True)) for ref in refs)


def test_a_session_goes_from_search_and_from_the_disk_and_the_other_stays(hctx, proxy, home):
    gone = Talk(proxy, "gone").go_on(2).hear("The password is xylophonequartz.").go_on(50)
    kept = Talk(proxy, "kept", seed=2).go_on(2).hear("Mind the zeppelinmarble.").go_on(50)
    assert "xylophonequartz" in hctx("search", "xylophonequartz", "--all-projects").stdout
    assert b"xylophonequartz" in on_disk(home)

    assert hctx("purge", "--session", "gone", input="n\n").returncode == 1
    assert b"xylophonequartz" in on_disk(home)
    purged = hctx("purge", "--session", "gone", input="y\n")
    assert "the figures of 52 requests" in purged.stdout

    assert b"xylophonequartz" not in on_disk(home)
    assert hctx("search", "xylophonequartz", "--all-projects").stdout == "No matches.\n"
    assert "zeppelinmarble" in hctx("search", "zeppelinmarble", "--all-projects").stdout
    assert restores_all_refs(kept)
    assert restores_all_refs(gone.go_on(25)), "a purged conversation that goes on is folded anew"

    hctx("purge", "--all", "--yes")
    tables = ("original", "block", "link", "holding", "head", "request", "chunk", "word", "transcript")
    assert [table for table in tables if database.execute_sql(f"SELECT 1 FROM {table}").fetchall()] == []


def test_an_age_spares_all_of_a_conversation_that_is_still_in_use(hctx, proxy):
    old = Talk(proxy, "old").go_on(50)
    resumed = Talk(proxy, "resumed", seed=2).go_on(50)
    hctx("status")
    open_index()
    for table, column in (("request", "time"), ("holding", "time"), ("original", "last_used")):
        database.execute_sql(f"UPDATE {table} SET {column} = ?", (time.time() - 20 * 86_400,))
    resumed.go_on(1)

    assert hctx("purge", "--older-than", "14d", "--yes").returncode == 0
    assert json.loads(hctx("stats", "--json").stdout)["totals"]["requests"] == 51
    assert restores_all_refs(resumed)
    assert not originals.find(re.search(r"<\w+ (ctx://\w+)", old.provider.received[-1].text)[1])


def test_a_text_that_another_project_holds_stays(hctx, tmp_path):
    shared, own = Original(b"in both"), Original(b"in one")
    originals.store([shared, own], Holder(str(tmp_path), "one", "sandbox/content"))
    originals.store([shared], Holder("/other", "two", "sandbox/content"))
    assert "Kept 1 text that" in hctx("purge", "--project", tmp_path, "--yes").stdout
    assert (bool(originals.find(shared.ref)), bool(originals.find(own.ref))) == (True, False)
    assert originals.refs_held_by(str(tmp_path)) == []


@pytest.mark.parametrize("options", [(), ("--session", ""), ("--all", "--session", "a"), ("--session", "b")])
def test_an_unclear_choice_deletes_nothing(hctx, options):
    ledger.record(session="a")
    assert hctx("purge", "--yes", *options).returncode != 0
    assert ledger.totals().requests == 1


@pytest.fixture
def continued(proxy):
    """Session `first` is resumed as `second`. Returns the talk, and a hook's reference in it."""
    output = Original(b"what a hook kept")
    originals.store([output], Holder("/home/dev/shop", "first", "sandbox/content"))
    talk = Talk(proxy, "first").go_on(2).hear(f"Mind the zeppelinmarble in {output.ref}.").go_on(50)
    talk.session = "second"
    return talk.go_on(2).hear("Now the xylophonequartz.").go_on(45), output.ref


def test_a_continuation_is_named_and_keeps_all_that_it_refers_to(hctx, continued):
    talk, from_hook = continued
    said = hctx("purge", "--session", "first", input="n\ny\n").stdout
    assert "continued as second" in said
    assert re.search(r"Delete (\d+) stored", said)[1] == re.search(r"Deleted (\d+) stored", said)[1]
    assert originals.exists(from_hook)
    assert restores_all_refs(talk)
    assert "Mind the zeppelinmarble" in hctx("search", "zeppelinmarble", "--all-projects").stdout


def test_a_session_and_its_continuation_go_together(hctx, continued, home):
    hctx("purge", "--session", "first", input="y\ny\n")
    assert database.execute_sql("SELECT count(*) FROM original").fetchone() == (0,)
    assert b"zeppelinmarble" not in on_disk(home)


def test_a_continuation_goes_by_itself(hctx, continued, home):
    assert "Now the xylophonequartz" in hctx("search", "xylophonequartz", "--all-projects").stdout
    hctx("purge", "--session", "second", "--yes")
    assert (b"xylophonequartz" in on_disk(home), b"zeppelinmarble" in on_disk(home)) == (False, True)


def test_a_conversation_that_was_never_folded_goes_with_its_title(hctx, proxy, home):
    for session, word in (("gone", "xylophonequartz"), ("kept", "zeppelinmarble")):
        Talk(proxy, session).hear(f"Mind the {word}.").go_on(3)
    save_pending()
    assert b"xylophonequartz" in on_disk(home)
    hctx("purge", "--session", "gone", "--yes")
    assert (b"xylophonequartz" in on_disk(home), b"zeppelinmarble" in on_disk(home)) == (False, True)


def test_a_word_goes_although_another_of_its_stem_stays(hctx, home):
    for session, text in (("gone", b"bankrupting zebras"), ("kept", b"bankrupted zebras")):
        originals.store([Original(text)], Holder("p", session, "sandbox/content"))
    catch_up()
    hctx("purge", "--session", "gone", "--yes")
    assert sorted(database.execute_sql("SELECT spelling FROM word")) == [("bankrupted",), ("zebras",)]
    assert b"bankrupting" not in on_disk(home)


def test_a_continuation_from_before_the_upgrade_keeps_what_was_stored_until_it_began(hctx):
    before, after = Original(b"before the fork"), Original(b"after the fork")
    ledger.record(session="first", conversation="c", time=time.time() - 60)
    originals.store([before], Holder("p", "first", "sandbox/content"))
    ledger.record(session="second", conversation="c", time=time.time() + 30)
    originals.store([after], Holder("p", "first", "sandbox/content"))
    database.execute_sql("UPDATE holding SET time = time + 60 WHERE id = 2")
    database.execute_sql(v008_owners.HAND_DOWN)
    hctx("purge", "--session", "first", "--yes")
    assert (originals.exists(before.ref), originals.exists(after.ref)) == (True, False)


def test_the_dashboard_offers_to_purge_the_continuation_too(continued):
    save_pending()

    def page(**query):
        template, values = pages.confirm_purge(pages.Asked(query, Config({}), Purges()))
        return values["extent"].texts, rendering.render(template, "en", page="purge", query=query, **values)

    alone, offer = page(session="first")
    assert ("continued as second" in offer, "session=first&amp;continuations=1" in offer) == (True, True)
    assert page(session="first", continuations="1")[0] > alone


def test_a_choice_that_matches_nothing_is_named_whole(machine):
    ledger.record(session="one", project="/elsewhere")
    said = machine.hctx("purge", "--session", "one", "--project", code=1)
    assert re.search(r"nothing is stored for session one in \S.*project\. `hctx export --list`", said)
