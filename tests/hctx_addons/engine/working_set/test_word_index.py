import random

from hctx_addons.engine.working_set.cues import words_in
from hctx_addons.engine.working_set.file_text import Excerpt, Origin
from hctx_addons.engine.working_set.word_index import WordIndex


def test_it_finds_what_reading_every_piece_finds_while_pieces_come_and_go():
    dice, index, pieces = random.Random(1), WordIndex(), []
    vocabulary = [f"word_{number}" for number in range(3000)]
    for _ in range(60):
        lines = [" ".join(dice.sample(vocabulary, 3)) for _ in range(dice.randrange(1, 200))]
        pieces = [each for each in pieces if dice.random() < 0.95]
        pieces += Excerpt.of(lines, [Origin(0, False)] * len(lines)).pieces
        words = words_in(" ".join(dice.sample(vocabulary, 30)))
        expected = {word: sorted(id(each) for each in pieces if word in each.words) for word in words}
        assert {word: sorted(ids) for word, ids in index.holders(words, pieces).items()} == expected
    assert any(expected.values())
