import random
from itertools import pairwise

import pytest

from hctx_core.search.sightings import Spotter, terms_of
from hctx_core.search.terms import words_in

PIECES = [
    *("retry", "Retries", "getUserName", "user_name", "username", "HTTPServer", "timeout", "time", "9f86d08"),
    *("café", "cafe\u0301s", "ＡＰＩ", "Straße", "İstanbul", "ﬁle", "أحمد", "数据库", "ｶﾞイド", "・", "한글"),
    *("\\u6570\\u636e", "\\n", "\x1b[31m", "\0", "\u3000", "，", "—", "_", ".", "\t", "\r", " ", " ", " "),
]


def members(spotter, sighted):
    return {each for each, bit in spotter.bits.items() if sighted & bit}


@pytest.mark.parametrize("seed", range(5))
def test_it_sees_what_turning_every_word_into_terms_would(seed):
    chance = random.Random(seed)
    for _ in range(200):
        lines = ["".join(chance.choices(PIECES, k=chance.randint(1, 8))).encode() for _ in range(6)]
        every = [terms_of(line).split() for line in lines]
        wanted = set(chance.choices([term for terms in every for term in terms], k=3))
        pairs = {pair for terms in every for pair in pairwise(terms) if chance.random() < 0.5}
        if chance.random() < 0.5:  # a query with no word such as "of"
            wanted.update(*pairs)
        spotter = Spotter(wanted, pairs)
        sighted = spotter.by_line(lines)
        for at, terms in enumerate(every):
            seen = members(spotter, sighted.get(at, 0))
            assert seen & wanted == wanted.intersection(terms)
            assert seen - wanted <= set(pairwise(terms))
            if all(map(terms_of, words_in(lines[at]))):  # a word with no term, such as a dash, parts a pair
                assert {pair for pair in pairs & set(pairwise(terms)) if wanted.intersection(pair)} <= seen


def test_a_pair_counts_only_beside_a_wanted_term_and_within_a_line():
    lines = [b"of the", b"Retries of the socket, then a timeout", b"of a", b"timeout"]
    spotter = Spotter({"retri", "timeout"}, [("retri", "of"), ("of", "the"), ("a", "timeout")])
    assert {at: members(spotter, sighted) for at, sighted in spotter.by_line(lines).items()} == {
        1: {"retri", "timeout", ("retri", "of"), ("a", "timeout")},
        3: {"timeout"},
    }
