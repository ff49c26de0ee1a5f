import json
import random

import pytest

from hctx_addons.engine import HistoryReader
from hctx_addons.engine.history import history
from hctx_addons.engine.wire import WIRES, known_starts
from hctx_addons.engine.wire.body import Body, dump, load


def test_lone_surrogates_leave_every_item_as_the_client_spelt_it():
    items = [rb'{"cut": "\ud83d", "n": 1.0e2}', rb'"\uDC00 C:\\udev \ud83d\ude00 \ue800"']
    content = rb'{"system":"\ud800","request":{"contents":[%b]}}' % b",".join(items)
    body = Body(content, "contents", ("request",))
    assert list(map(bytes, body.items)) == items
    assert body.get("system") == "\ud800"
    assert body.rebuilt(body.fields, body.items) == content


def test_a_field_whose_name_could_not_be_kept_is_not_understood():
    with pytest.raises(ValueError, match="name"):
        Body(rb'{"\ud800": 1, "messages": []}', "messages")


def conversation(count, name="a"):
    return [{"role": "user", "content": f"{name}{number} \ud83d" + "x" * 5000} for number in range(count)]


def pieces(body):
    return {key: bytes(value) for key, value in body.fields.items()}, list(map(bytes, body.items))


@pytest.mark.parametrize("wrapped", [False, True])
@pytest.mark.parametrize("indent", [None, 2])
def test_a_body_that_continues_an_earlier_one_is_cut_as_if_it_were_new(indent, wrapped, monkeypatch):
    def encoded(items):
        request = {"model": "m", "contents": items, "tools": [len(items)]}
        return json.dumps({"request": request} if wrapped else request, indent=indent).encode()

    edited = conversation(70)
    edited[3]["content"] = edited[3]["content"].replace("x", "y", 1)
    histories = [conversation(50), conversation(51), conversation(70), edited, conversation(45), edited]
    contents, recognised, bodies = list(map(encoded, histories)), [], []
    for content in contents:
        recognised.append(known_starts.find(content) is not None)
        bodies.append(Body(content, "contents", ("request",)))
    assert recognised == [False, True, True, False, False, True]
    monkeypatch.setattr(known_starts, "find", lambda content: None)
    for content, body in zip(contents, bodies, strict=True):
        fresh = Body(content, "contents", ("request",))
        assert pieces(body) == pieces(fresh)
        assert body.rebuilt(body.fields, body.items) == fresh.rebuilt(fresh.fields, fresh.items)


def test_items_that_are_cut_on_demand_behave_as_a_list():
    messages = conversation(50, "c")
    items = Body(dump({"messages": messages}), "messages").items
    expected = list(map(dump, messages))
    assert [bytes(items[at]) for at in range(-50, 50)] == expected * 2
    for part in (slice(3), slice(-24, None), slice(40, 45), slice(45, 99), slice(9, 2)):
        assert list(map(bytes, items[part])) == expected[part]
    for outside in (50, -51):
        with pytest.raises(IndexError):
            items[outside]


def test_a_history_that_is_taken_up_at_a_known_start_is_read_as_if_it_were_new(monkeypatch):
    monkeypatch.setattr(history, "IDLE_USES", 7)
    dice, reader, messages = random.Random(1), HistoryReader(), conversation(20, "d")

    def read(reader, scope, items):
        found = reader.read(scope, items, lambda at: WIRES["anthropic"].read(load(items[at])))
        return found.entries, found.starts, found.system_entries(0, len(items))

    for number in range(80):
        if dice.random() < 0.15:  # the user rewinds
            messages = messages[: -dice.randrange(1, 12)]
        for role in dice.choices(["user", "assistant", "system"], k=dice.randrange(5)):
            messages.append({"role": role, "content": f"{number} " * 1000})
        items, scope = Body(dump({"messages": messages}), "messages").items, dice.choice("aaab")
        assert read(reader, scope, items) == read(HistoryReader(), scope, list(items))


def test_a_known_start_is_no_proof_of_what_follows():
    start = b'{"messages": ' + json.dumps(conversation(50, "b")).encode()
    Body(start + b"}", "messages")
    assert list(map(bytes, Body(start + b', "messages": [1]}', "messages").items)) == [b"1"]
    Body(start + b"}", "messages")
    with pytest.raises(ValueError, match="truncated"):
        Body(start, "messages")


@pytest.mark.parametrize("number", [b"1e999", b"NaN", b"-Infinity"])
def test_a_number_that_json_cannot_hold_is_never_written_as_another(number):
    with pytest.raises(ValueError, match="range"):
        dump(load(b'{"n": [%b]}' % number))


def test_text_and_numbers_are_written_as_the_standard_library_writes_them():
    value = {"text": "".join(map(chr, range(0x2100))) + "数😀", "numbers": [10**30, -1, 0.1, 2.0, None, True]}
    assert dump(value) == json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()
