from hctx_addons.engine.history.step import make_step
from hctx_addons.engine.schedule import Terms
from hctx_addons.engine.working_set.known_files import KnownFiles
from hctx_addons.engine.working_set.selection import carried
from tests.hctx_addons.engine.working_set.test_likelihood import call

CART = "".join(f"def part_{n}(cart):\n    return price_of_{n}(cart, include_tax=True)\n\n" for n in range(60))


def carried_at(read_price):
    """After an edit in the middle of a file that was read long before."""
    steps = [call("Read", CART, file_path="/shop/cart.py"), *[call("Bash", command="make")] * 20]
    old = "price_of_30(cart, include_tax=True)"
    steps.append(call("Edit", file_path="/shop/cart.py", old_string=old, new_string="price_of_30(cart)"))
    known = KnownFiles()
    for number, messages in enumerate(steps):
        known = known.after(make_step(number, messages), with_cue=True)
    terms = Terms(10, 1.0, read=read_price, write=1, cache_is_cold=False, room=10**6, cheap_room=10**6)
    return carried(known, 12, len(steps), terms)


def test_dear_cache_reads_keep_less_file_text_in_view_but_still_the_likeliest():
    assert len(carried_at(0.5)) < len(carried_at(0.1))
    assert "return price_of_31(" in carried_at(0.5)


def test_cheap_cache_reads_keep_no_more_than_usual_ones():
    assert carried_at(0.02) == carried_at(0.1)
