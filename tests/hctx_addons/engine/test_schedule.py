import pytest

from hctx_addons.engine.history.history import HistoryReader
from hctx_addons.engine.history.shape import Message, Part
from hctx_addons.engine.schedule import Forwarded, Terms, next_cut

TERMS = Terms(10, 1.0, read=0.1, write=1.25, cache_is_cold=False, room=10**7, cheap_room=10**7)
USUAL = 2000


def cut_for(sizes, folded, terms=TERMS, user_spoke_after=(), first_carried=0):
    """Steps of those sizes, of which the first `folded` are folded already."""
    messages = [Message("user", [Part("text", "Go.")])]
    for number, size in enumerate(sizes, 1):
        answer = Part("text" if number in user_spoke_after else "result", "On.")
        messages += [Message("assistant", [Part("text", "x" * size)]), Message("user", [answer])]
    history = HistoryReader().read("", [b"%d" % at for at in range(len(messages))], messages.__getitem__)
    now = Forwarded(folded, history.size(folded, history.length), 0, 0, first_carried)
    return next_cut(history, now, terms)


def test_steps_of_one_size_are_folded_when_rent_and_price_together_are_least():
    def cost_of_a_request(period):
        return USUAL * (period / 2 * 0.88 * TERMS.read + 10 * (TERMS.write - TERMS.read) / period)

    period = next(steps for steps in range(1, 99) if cut_for([USUAL] * (110 + steps), 100))
    assert cost_of_a_request(period) < 1.04 * min(map(cost_of_a_request, range(1, 99)))


def test_a_young_conversation_waits_longer_since_it_may_end_before_a_fold_has_paid():
    def period(age):
        return next(steps for steps in range(1, 99) if cut_for([4 * USUAL] * (age + 10 + steps), age))

    assert period(0) > period(2000)


def test_a_first_fold_waits_until_it_also_pays_for_its_working_set():
    def first_fold(carried):
        return next(steps for steps in range(11, 99) if cut_for([USUAL] * steps, 0, first_carried=carried))

    assert first_fold(20_000) >= first_fold(0) + 20_000 / USUAL


def test_a_short_history_is_folded_after_a_pause_unless_it_would_grow():
    cold = TERMS._replace(cache_is_cold=True)
    assert cut_for([USUAL] * 20, 0, cold) == 10
    assert cut_for([USUAL] * 20, 0, cold, first_carried=10 * USUAL) is None


@pytest.mark.parametrize("loses_reasoning", ["binds_thinking", "drops_reasoning"])
def test_a_model_that_would_lose_its_reasoning_waits_longer_in_the_middle_of_a_turn(loses_reasoning):
    def period(terms):
        return next(steps for steps in range(1, 99) if cut_for([USUAL] * (110 + steps), 100, terms))

    def folds_where_a_turn_starts(terms):
        return [end for end in range(111, 140) if cut_for([USUAL] * end, 100, terms, [end])]

    losing = TERMS._replace(**{loses_reasoning: True})
    assert period(losing) > period(TERMS)
    assert folds_where_a_turn_starts(losing) == folds_where_a_turn_starts(TERMS) != []


def test_a_fold_waits_for_a_big_step_that_is_about_to_become_foldable():
    before = [USUAL] * 130
    assert cut_for([*before, *[USUAL] * 10], 100) == 130
    assert cut_for([*before, 40_000, *[USUAL] * 9], 100) is None
    assert cut_for([*before, 40_000, *[USUAL] * 10], 100) == 131


@pytest.mark.parametrize(("spoke_after", "cut"), [(140, 135), (138, 133), (135, 130), (120, 130)])
def test_at_most_half_of_the_kept_steps_are_from_before_the_users_latest_words(spoke_after, cut):
    assert cut_for([USUAL] * 140, 100, user_spoke_after=[spoke_after]) == cut


def test_one_huge_step_is_folded_as_soon_as_it_may_be():
    assert cut_for([*[USUAL] * 100, 200_000, *[USUAL] * 10], 100) == 101


@pytest.mark.parametrize(("read", "write", "cut"), [(1, 1, 108), (0, 1, None)])
def test_without_a_cache_a_fold_is_free_and_with_free_reads_it_gains_nothing(read, write, cut):
    assert cut_for([USUAL] * 118, 100, TERMS._replace(read=read, write=write)) == cut
