import copy
import random

import pytest

from hctx_addons.engine import reasons
from hctx_cli.simulator.client import WIRES
from tests.fuzzing import TARGETS, checked_attempt, folding_request, places_in

RUNS = {"requests": 40, "transcripts": 150, "hook_input": 300}


@pytest.mark.parametrize("name", TARGETS)
def test_seeded_bytes_break_no_parser(name):
    for seed in range(RUNS.get(name, 1000)):
        dice = random.Random(seed)
        TARGETS[name](dice.randbytes(dice.choice([5, 9, 40, 400])))


def test_the_fuzzed_request_is_one_that_folds():
    assert all(TARGETS["requests"](bytes([wire])).fold for wire in range(5))


@pytest.mark.parametrize("odd", [None, -1, [None]])
@pytest.mark.parametrize(
    ("wire", "name"),
    [
        ("anthropic", "data"),
        ("anthropic", "media_type"),
        ("anthropic", "cache_control"),
        ("gemini", "mimeType"),
    ],
)
def test_a_malformed_image_or_cache_mark_does_not_stop_a_fold(wire, name, odd):
    path, body = copy.deepcopy(folding_request(wire))
    holder = next(holder for holder, key in places_in(body) if key == name)
    holder[name] = odd
    assert checked_attempt(path, body).fold


@pytest.mark.parametrize("wire", WIRES)
def test_a_call_whose_name_is_not_text_passes_untouched(wire):
    path, body = copy.deepcopy(folding_request(wire))
    for holder, key in places_in(body):
        if key == "name" and holder.keys() & {"input", "arguments", "args"}:
            holder[key] = -1
    attempt = checked_attempt(path, body)
    assert (attempt.reason, attempt.body) == (reasons.UNKNOWN_FORMAT, None)


def test_a_fold_is_not_taken_over_by_a_history_with_other_step_numbers():
    path, body = copy.deepcopy(folding_request("gemini"))
    contents = body["contents"]
    at = [at for at, message in enumerate(contents) if "functionResponse" in message["parts"][0]][11]
    contents[at]["parts"] = []
    with_empty_message = checked_attempt(path, body)
    del contents[at]
    without = checked_attempt(path, body)
    assert without.reading.history.length < with_empty_message.reading.history.length
    assert without.new_fold
    assert without.fold.cut < without.reading.history.length


def test_the_request_fuzzer_notices_a_fault_of_ours(monkeypatch):
    monkeypatch.setattr("hctx_addons.engine.next_fold.fold_at", lambda *_: 1 / 0)
    with pytest.raises(AssertionError):
        TARGETS["requests"](bytes([0]))
