import pytest

from hctx_addons.engine.history.shape import Message, Part
from hctx_addons.engine.history.step import make_step
from hctx_addons.engine.working_set.known_files import KnownFiles
from hctx_addons.engine.working_set.likelihood import SOON, chance
from hctx_addons.engine.working_set.signs import signs_of

FILES = {
    "/shop/cart.py": "def total(cart):\n    return price_of(cart, include_tax=True)\n",
    "/shop/mail.py": "def greet(name):\n    return template_for(name, formal=False)\n",
    "/shop/ship.py": "def quote(parcel):\n    return postage_of(parcel, include_tax=True)\n",
}


def call(tool, output="Done.", **arguments):
    asked = Message("assistant", [Part("call", tool=tool, call_id="1", arguments=arguments)])
    return [asked, Message("user", [Part("result", output, call_id="1")])]


def chances_after(*latest):
    """For each file, which was read long before those steps."""
    steps = [call("Read", text, file_path=path) for path, text in FILES.items()]
    steps += [call("Bash", command="make")] * 40 + list(latest)
    known = KnownFiles()
    for number, messages in enumerate(steps):
        known = known.after(make_step(number, messages), with_cue=True)
    return {place.path: chance(signs, SOON) for place, signs in signs_of(known, 30, len(steps))}


@pytest.mark.parametrize(
    "step",
    [
        call("Edit", file_path="/shop/cart.py", old_string="cart, include_tax=True", new_string="cart"),
        call("Bash", "1 error", command="grep -rn postage_of"),
        [
            Message("assistant", [Part("text", "Done.")]),
            Message("user", [Part("text", "Now fix postage_of")]),
        ],
    ],
)
def test_the_latest_step_points_at_the_text_that_it_is_about(step):
    chances = chances_after(step)
    assert chances["/shop/ship.py"] > 2 * chances["/shop/mail.py"]


def test_one_edit_that_reaches_far_back_makes_the_next_likelier():
    def edit(path):
        return call("Edit", file_path=path, old_string="total(cart)", new_string="total(basket)")

    far, unknown = chances_after(edit("/shop/cart.py")), chances_after(edit("/shop/new.py"))
    assert far["/shop/mail.py"] > 1.5 * unknown["/shop/mail.py"]


@pytest.mark.parametrize("least", [1, 3, 6, 12])
@pytest.mark.parametrize("cut", [20, 39])
def test_leaving_out_the_unlikely_pieces_early_loses_no_likely_one(cut, least):
    known = KnownFiles()
    for number in range(40):
        text = f"def part_{number}(cart):\n" + "    return price_of(cart)\n" * (1 + number * 7 % 40)
        step = call("Read", text, file_path=f"/shop/{number}.py")
        if number % 3 == 0:
            step = call("Write", file_path=f"/shop/{number}.py", content=text)
        known = known.after(make_step(number, step))
    known = known.after(make_step(40, call("Bash", command="grep -rn part_17")))
    every = list(signs_of(known, cut, 41))
    likely = [(place, signs) for place, signs in every if chance(signs, SOON) >= least]
    assert 0 < len(likely) < len(every) or least == 1
    assert list(signs_of(known, cut, 41, SOON, least)) == likely
