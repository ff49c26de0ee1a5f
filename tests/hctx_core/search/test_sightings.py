import random
from itertools import pairwise

import pytest

from hctx_core.search.sightings import Spotter, terms_of

PIECES = [
    *("retry", "Retries", "getUserName", "user_name", "username", "HTTPServer", "timeout", "time", "9f86d08"),
    *("café", "cafe\u0301s", "ＡＰＩ", "Straße", "İstanbul", "ﬁle", "أحمد", "数据库", "ｶﾞイド", "・", "한글"),
    *("\\u6570\\u636e", "\\n", "\x1b[31m", "\0", "\u3000", "，", "—", "_", ".", "\t", "\r", " ", " ", " "),
]


@pytest.mark.parametrize("seed", range(5))
def test_it_sees_what_turning_every_word_into_terms_would(seed):
    chance = random.Random(seed)
    for _ in range(200):
        lines = ["".join(chance.choices(PIECES, k=chance.randint(1, 8))).encode() for _ in range(6)]
        every = [terms_of(line).split() for line in lines]
        wanted = set(chance.choices([term for terms in every for term in terms], k=3))
        sighted = Spotter(wanted, with_neighbours=chance.random() < 0.5).terms_by_line(lines)
        for at, terms in enumerate(every):
            seen = sighted.get(at, "").split()
            assert list(filter(wanted.__contains__, seen)) == list(filter(wanted.__contains__, terms))
            assert {pair for pair in pairwise(seen) if "-" not in pair} <= set(pairwise(terms))


def test_only_words_with_a_clue_and_their_neighbours_are_turned_into_terms():
    lines = [b"nothing here", b"Retries of the socket, then a timeout", b"after"]
    wanted = {"retri", "timeout"}
    assert Spotter(wanted, with_neighbours=False).terms_by_line(lines) == {1: "retri - timeout"}
    assert Spotter(wanted, with_neighbours=True).terms_by_line(lines) == {1: "retri of - a timeout"}
