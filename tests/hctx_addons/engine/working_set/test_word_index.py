import random
from collections import Counter

from hctx_addons.engine.working_set.cues import words_in
from hctx_addons.engine.working_set.file_text import Excerpt, Origin
from hctx_addons.engine.working_set.word_index import WordIndex


def test_it_finds_what_reading_every_piece_finds_while_pieces_come_and_go():
    dice, index, excerpts = random.Random(1), WordIndex(), []
    vocabulary = [f"word_{number}" for number in range(3000)]
    for _ in range(60):
        lines = [" ".join(dice.sample(vocabulary, 3)) for _ in range(dice.randrange(1, 200))]
        excerpts = [each for each in excerpts if dice.random() < 0.95]
        excerpts.append(Excerpt.of(lines, [Origin(0, False)] * len(lines)))
        words = words_in(" ".join(dice.sample(vocabulary, 30)))
        pieces = [piece for each in excerpts for piece in each.pieces]
        expected = {word: Counter(each for each in pieces if word in each.words) for word in words}
        holders = index.holders(words, set(excerpts))
        assert {word: Counter(holders.get(word)) for word in words} == expected
    assert any(expected.values())
