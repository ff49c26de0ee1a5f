from dataclasses import replace

from hctx_addons.engine.fold import Addition, Fold, Summary
from hctx_addons.engine.history.step import make_step
from hctx_addons.engine.schedule import Terms
from hctx_addons.engine.working_set.known_files import KnownFiles
from hctx_addons.engine.working_set.selection import added, carried
from tests.hctx_addons.engine.working_set.test_likelihood import call

CART = "".join(f"def part_{n}(cart):\n    return price_of_{n}(cart, include_tax=True)\n\n" for n in range(60))


def known_after_edit():
    """After an edit in the middle of a file that was read long before."""
    steps = [call("Read", CART, file_path="/shop/cart.py"), *[call("Bash", command="make")] * 20]
    old = "price_of_30(cart, include_tax=True)"
    steps.append(call("Edit", file_path="/shop/cart.py", old_string=old, new_string="price_of_30(cart)"))
    known = KnownFiles()
    for number, messages in enumerate(steps):
        known = known.after(make_step(number, messages), with_cue=True)
    return known, len(steps)


def carried_at(read_price):
    known, length = known_after_edit()
    terms = Terms(10, 1.0, read=read_price, write=1, cache_is_cold=False, room=10**6, cheap_room=10**6)
    return carried(known, 12, length, terms)


def test_dear_cache_reads_keep_less_file_text_in_view_but_still_the_likeliest():
    assert len(carried_at(0.5)) < len(carried_at(0.1))
    assert "return price_of_31(" in carried_at(0.5)


def test_text_that_one_branch_of_a_conversation_shows_is_still_added_in_another():
    known, length = known_after_edit()
    terms = Terms(10, 1.0, read=0.1, write=1, cache_is_cold=False, room=10**6, cheap_room=10**6)
    bare = Fold((Summary("", "", 0, 12, False, ""),), "", "", "")
    text = added(known, bare, length, terms)
    assert "return price_of_31(" in text
    extended = replace(bare, additions=(Addition(length - 1, 0, text),))
    assert [added(known, fold, length, terms) for fold in (extended, extended, bare)] == ["", "", text]
