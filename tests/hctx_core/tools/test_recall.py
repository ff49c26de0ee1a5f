import random

import pytest

from hctx_core import home as homes
from hctx_core.index.originals import Holder, store
from hctx_core.original import Child, Original
from hctx_core.reader import Reader
from hctx_core.text import to_bytes
from hctx_core.tools.recall import Text, recall
from hctx_core.tools.shared import Decompress, decompress

AWKWARD = to_bytes("no newline at the end\r\n\x00\x1b[1m half a pair \ud83d " + "多字节" * 30_000)


@pytest.fixture
def keep(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def keep(content, project=None, **fields):
        original = Original(content, **fields)
        store([original], Holder(project or homes.project_of(tmp_path), "", "sandbox/content"))
        return original.ref

    return keep


def test_an_output_comes_back_byte_for_byte(hctx, keep):
    ref = keep(AWKWARD)
    for spelling in (ref, ref.removeprefix("ctx://").upper(), f"`{ref}`,"):
        assert hctx("decompress", spelling, text=False).stdout == AWKWARD


def test_one_layer_opens_unless_full_is_asked(hctx, keep):
    output = keep(b"one\ntwo (2)\nthree")
    episode = keep(b"before\n[short]\nafter\n", kind="episode", children=(Child(output, 7, 14),))
    assert hctx("decompress", episode).stdout == "before\n[short]\nafter\n"
    assert hctx("decompress", episode, "--full").stdout == "before\none\ntwo (2)\nthree\nafter\n"
    assert hctx("decompress", episode, "--grep", "^t").stdout == "3: two (2)\n4: three\n"
    assert hctx("decompress", output, "--grep", "two (").stdout == "2: two (2)\n"
    assert hctx("decompress", output, "--lines", "2-3").stdout == "two (2)\nthree"
    assert hctx("decompress", output, "--lines", "9-").stdout == f"{output} has fewer than 9 lines.\n"
    assert "such as 10-40" in hctx("decompress", output, "--lines", "3-2").stderr


def test_a_model_is_told_how_to_open_what_grep_found_under_a_summary(keep):
    output = keep(b"one\ntwo\nthree")
    episode = keep(b"before\n[short]\nafter\n", kind="episode", children=(Child(output, 7, 14),))

    def opened(ref, **narrowed):
        return decompress(Decompress(ref=ref, **narrowed), Reader(""), 1000)[0].text

    hint = "(To open a line, give its leftmost number as `lines`, with `full`: true.)"
    assert opened(episode, grep="two") == f"{hint}\n3: two\n"
    assert opened(episode, lines="3", full=True) == "two\n"
    assert opened(episode, grep="two", full=True) == "3: two\n"
    assert opened(output, grep="two") == "2: two\n"


@pytest.mark.parametrize("seed", range(3))
def test_a_range_is_the_same_wherever_the_blocks_are_cut(keep, seed):
    dice = random.Random(seed)
    exact = "x" * 65_535 + "\n"  # ends with the first block
    lines = [exact, *("字" * dice.choice([0, 9, 7000, 50_000]) + f"{n}\n" for n in range(40)), "last"]
    ref = keep("".join(lines).encode())
    for first in range(1, len(lines) + 1):
        found = "".join(piece.text for piece in recall(ref, project="", lines=f"{first}-{first + 1}"))
        assert found == "".join(lines[first - 1 : first + 1])
    assert [piece.text for piece in recall(ref, project="", lines="30-", grep="last")] == ["42: last\n"]
    assert "fewer than 43" in next(recall(ref, project="", lines="43")).text


def test_only_a_near_reference_of_this_project_is_suggested(hctx, keep):
    ours, theirs = keep(b"ours"), keep(b"theirs", project="/elsewhere")
    failed = hctx("decompress", ours[:-1], theirs[:-1], Original(b"expired").ref, ours)
    assert failed.returncode == 1
    mistyped, foreign, expired = failed.stderr.splitlines()
    assert mistyped == f"Error: Unknown reference {ours[:-1]}. Did you mean {ours}?"
    assert theirs not in foreign
    assert ("has expired or was purged" in expired, ours in expired) == (True, False)
    assert "ours" in failed.stdout


def test_a_pattern_that_would_run_for_ever_is_given_up(hctx, keep):
    failed = hctx("decompress", keep(b"a" * 5000 + b"!"), "--grep", r"^(a|aa)+\1$")
    assert (failed.returncode, "takes too long" in failed.stderr) == (1, True)


@pytest.mark.parametrize(
    ("narrowed", "expected"),
    [
        ({"lines": "-2"}, "line 8\nline 9\n"),
        ({"lines": "-2, 1-2,2"}, "1: line 1\n2: line 2\n8: line 8\n9: line 9\n"),
        ({"lines": "-99", "grep": "1"}, "1: line 1\n"),
        (
            {"grep": "[127]", "context": 1},
            "1: line 1\n2: line 2\n3- line 3\n--\n6- line 6\n7: line 7\n8- line 8\n",
        ),
    ],
)
def test_a_tail_several_ranges_and_context(hctx, keep, narrowed, expected):
    ref = keep("".join(f"line {n}\n" for n in range(1, 10)).encode())
    options = [word for name, value in narrowed.items() for word in (f"--{name}", value)]
    assert hctx("decompress", ref, *options).stdout == expected
    assert decompress(Decompress(ref=ref, **narrowed), Reader(""), 1000) == [Text(expected)]
