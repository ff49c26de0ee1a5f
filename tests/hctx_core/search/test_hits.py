import json
import random

import pytest

from hctx_addons.engine.history.shape import Message, Part
from hctx_addons.engine.history.step import make_step
from hctx_addons.engine.summary.archive import Archive
from hctx_core import home
from hctx_core.index.originals import Holder, store
from hctx_core.original import REF
from hctx_core.reader import Reader
from hctx_core.search import Scope, catch_up, describe_hits, search, vocabulary
from hctx_core.search.hits import rehearse
from tests.agent import WORDS

TEXTS = [
    "Connections are retried three times.",
    "def parseHTTPHeader(raw_bytes): ...",
    "MAX_POOL_SIZE = 20",
    "Authentication needs a token.",
    "连接数据库之前需要先加锁，否则会超时。",
    "error[E0308]: mismatched types",
    "commit 9f86d081884c7d65 by the café",
    "\x1b[31mrejected\x1b[0m by the remote",
]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("how often is a connection retrying?", 0),
        ("http header", 1),
        ("parse_http_header", 1),
        ("maxPoolSize", 2),
        ("thentic", 3),
        ("auth", 3),
        ("authenitcaton", 3),
        ("超时", 4),
        ("锁", 4),
        ("为什么连接数据库会超时？", 4),
        ("Ｅ０３０８", 5),
        ("9f86d08", 6),
        ("CAFE", 6),
        ("rejected", 7),
    ],
)
def test_each_kind_of_query_finds_its_text(keep, query, expected):
    refs = [keep(text) for text in TEXTS]
    assert search(query, Scope(("p",)))[0].ref == refs[expected]


def test_a_repair_is_announced_and_numbers_are_never_repaired(keep):
    keep("the timeout is 30001")
    assert describe_hits(search("timeuot", Scope(("p",)))).startswith("Not found as spelt")
    assert describe_hits(search("timeout 30002", Scope(("p",)))).startswith("Not found: 30002\n")
    assert search("30002", Scope(("p",))) == search("3000", Scope(("p",))) == []


def test_a_typo_is_repaired_even_if_another_project_has_it(keep, found):
    keep("recieve", project="other")
    keep("we receive mail")
    assert found("recieve") == ["we receive mail"]


def test_the_snippet_is_the_line_that_answers_with_its_number(keep):
    lines = [f"INFO request {n} served" for n in range(20_000)]
    lines[12_345] = "WARN disk quota exceeded"
    keep("\n".join(lines))
    (hit,) = search("disk quota", Scope(("p",)))
    assert (12_346, "WARN disk quota exceeded") in hit.lines
    assert all(lines[number - 1] == text for number, text in hit.lines)


def test_part_of_a_long_line_is_marked_as_a_part(keep, found):
    keep(json.dumps([{"id": n, "name": "needle" if n == 700 else "hay"} for n in range(1500)]))
    (snippet,) = found("needle")
    assert '{"id": 700, "name": "needle"}' in snippet
    assert snippet[0] == snippet[-1] == "…"


def test_words_that_are_everywhere_still_find_the_chunk_that_has_them_together(keep, found):
    keep(
        "# old\n\nred green\n"
        + "".join(f"# {n}\n\n{'red' if n % 2 else 'green'} {'.' * 60}\n" for n in range(9000))
    )
    assert "red green" in found("green red")[0]


def test_filters(keep, found):
    keep("alpha in history", label="compression/compression-message")
    keep("alpha = 1", title="src/Main.py")
    keep("alpha elsewhere", project="other")
    keep("alpha in a fold", kind="fold")
    assert sorted(found("alpha")) == ["alpha = 1", "alpha in history"]
    assert found("alpha", area="compression") == found("alpha", content_type="prose") == ["alpha in history"]
    assert found("alpha", source="main.py") == found("alpha", content_type="code") == ["alpha = 1"]
    assert found("alpha", source="%") == []


def test_the_limit_is_met(keep, found):
    for n in range(80):
        keep(f"alpha {n}")
    assert len(found("alpha", limit=70)) == 70


def test_any_text_is_a_valid_query(keep, found):
    keep('a "quoted" NEAR(b) OR c*')
    alphabet = [*"\"'*^:(){}-+\\%_\0 \ud800é中́½", "AND", "NOT", "NEAR", "heading", "x" * 300]
    chance = random.Random(1)
    for _ in range(300):
        query = "".join(chance.choices(alphabet, k=chance.randrange(8)))
        assert found(query + " quoted")


def test_the_command_covers_this_project_and_unknown_ones(keep, hctx, tmp_path):
    ref = keep("zebra here", "log", home.project_of(tmp_path))
    keep("zebra unknown", project="", label="compression/compression-summary")
    keep("zebra other", project="other")

    def texts(*options):
        hits = json.loads(hctx("search", "zebra", "--json", *options, cwd=tmp_path).stdout)
        return sorted(hit["lines"][0]["text"] for hit in hits)

    assert texts() == ["zebra here", "zebra unknown"]
    assert len(texts("--all-projects")) == 3
    printed = hctx("search", "zebra", "--scope", "sandbox", cwd=tmp_path).stdout
    assert printed == f"[sandbox/content] {ref} log\n1: zebra here\n"


def fold(*steps):
    """Stores an episode whose steps are each a call, its output, and the model's words before it."""
    archive, made = Archive(), []
    for number, (words, tool, arguments, output) in enumerate(steps):
        call = Part("call", tool=tool, arguments=arguments, call_id=str(number))
        said = Message("assistant", (Part("text", words), call))
        made.append(
            make_step(number, [said, Message("user", (Part("result", output, call_id=str(number)),))])
        )
    archive.episode(made)
    store(archive.originals.values(), Holder("p", "s", "compression/compression-message"))


def read(text, first=1):
    numbered = "".join(f"{number:6}\t{line}\n" for number, line in enumerate(text.split("\n"), first))
    return "", "Read", {"file_path": "/shop/cart.py"}, numbered


def asked(query, **options):
    return REF.sub("REF", describe_hits(search(query, Scope(("p",)), **options)))


CART = "\n".join(f"{word.upper()}_LABEL = 'the {word} of an order'" for word in WORDS) + "\nVAT_RATE = "


def test_a_passage_comes_once_with_its_step_and_speaker_and_one_number_a_line():
    fold(read(CART + "0.07", 101), ("Ask the zebra.", "Bash", {"command": "cat cart.py"}, CART + "0.07"))
    assert asked("zebra") == "[step 2, assistant] REF\n10: Ask the zebra."
    assert asked("vat rate").count("VAT_RATE") == 1
    fold(read("def zeppelin():\n" + "    count += 1\n" * 40, 41))
    assert asked("zeppelin").startswith("[step 1, output] REF lines 1-")
    assert "Read /shop/cart.py > zeppelin\n| 41\tdef zeppelin():\n| 42\t    count += 1\n" in asked("zeppelin")


def test_an_episode_in_a_new_index_does_not_get_the_steps_of_one_in_the_old(tmp_path, monkeypatch):
    fold(("Ask the zebra.", "Bash", {}, "done"))
    assert asked("zebra").startswith("[step 1, assistant]")
    monkeypatch.setenv("HYPERCONTEXT_HOME", str(tmp_path / "new"))
    fold(("Wait.", "Bash", {}, "done"), ("Count.", "Bash", {}, "zebra count: 12"))
    assert asked("zebra").startswith("[step 2, output]")


def test_the_newest_version_of_a_file_comes_first():
    fold(read(CART + "0.07  # the vat rate"), read(CART + "0.19"))
    newer, older = asked("the vat rate").split("\n[step 1, output]")
    assert ("0.19" in newer, "0.07" in older, "(read again later)" in older) == (True, True, True)


def test_a_heading_and_a_long_line_come_whole():
    cause = "It is the clock. " + "And so it goes on. " * 30 + "The end."
    fold((f"{'Filler. ' * 20}\n\n## Why the zebra fails:\n\n### Cause\n\n{cause}", "Bash", {}, ""))
    assert cause in asked("why the zebra fails", room=(200,))


def test_what_the_agent_still_sees_is_left_out():
    fold(("The zebra is striped.", "Bash", {}, "zebra count: 12"))
    answer = asked("zebra", reader=Reader("p", ("s",), in_view=lambda: "> The zebra is striped."))
    assert ("striped" in answer, "count: 12" in answer, "still in your context: 1" in answer) == (
        False,
        True,
        True,
    )


def test_a_rehearsal_does_not_count_as_showing_anything(keep):
    ref = keep("The printer is on fire.")
    catch_up()
    stranger, owner = Reader("p", sessions=("other",)), Reader("p", earlier_name="s")
    rehearse(Scope(("p",)), stranger)
    assert owner.may_have_been_given(ref)
    search(vocabulary.current().sample(), Scope(("p",)), reader=stranger)
    assert not owner.may_have_been_given(ref)
