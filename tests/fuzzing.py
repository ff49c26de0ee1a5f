"""Our parsers under any input. Each target takes bytes, and raises only where a promise is broken.

The suite feeds them seeded bytes, and scripts/fuzz.py lets atheris choose.
"""

import copy
import json
import logging
import re
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from hctx_addons.engine import Caller, Engine, ModelRequest, reasons
from hctx_addons.engine.served.reply import JoinedReply
from hctx_addons.engine.wire import endpoint_at
from hctx_addons.engine.wire.events import EventReader
from hctx_addons.engine.wire.rounds.base import Hiding
from hctx_addons.engine.wire.toolbox import Toolbox
from hctx_cli.replay.transcripts import read_transcript
from hctx_cli.simulator.client import WIRES, ScriptedClient
from hctx_cli.simulator.provider import Call, Provider, Reply
from hctx_cli.simulator.provider.provider import route
from hctx_core import HctxError, home
from hctx_core.config import Config
from hctx_core.digest import digest
from hctx_core.hooks.dialects import DIALECTS
from hctx_core.text import decode_foreign
from hctx_hooks.event import Event
from hctx_hooks.handling import handle
from tests.agent import AWKWARD, HOSTILE
from tests.endurance import long_history
from tests.hctx_addons.bench import REF, restored

ODD_VALUES = [None, True, -1, 10**30, 1.5, "", "text", AWKWARD, HOSTILE, [], {}, [None], [[]], {"type": None}]
SMALL_WINDOWS = Config({"models": {model: {"window": 30_000} for _, model in WIRES.values()}})
SAMPLES = Path(__file__).parent / "hctx_cli" / "replay" / "samples"


def mutated(value, data):
    """A copy with a change for each four bytes: one member removed, repeated, or given an odd value."""
    value = copy.deepcopy(value)
    for at in range(0, min(len(data), 16) - 3, 4):
        if not (places := list(places_in(value))):
            break
        holder, key = places[int.from_bytes(data[at : at + 3]) % len(places)]
        choice = data[at + 3] % (len(ODD_VALUES) + 3)
        if choice < len(ODD_VALUES):
            holder[key] = copy.deepcopy(ODD_VALUES[choice])
        elif choice == len(ODD_VALUES):
            holder[key] = data[16:].decode(errors="replace")
        elif choice % 2 and isinstance(holder, list):
            holder.insert(key, copy.deepcopy(holder[key]))
        else:
            del holder[key]
    return value


def places_in(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if type(value) is list else ():
        yield value, key
        yield from places_in(value[key])


def _pick(options, data):
    return list(options)[int.from_bytes(data[:1]) % len(options)]


@contextmanager
def _quiet():
    """A fault that is caught and logged breaks no promise."""
    logging.disable()
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


def events(data):
    """However a stream is cut, no byte is lost and the data is the same."""
    data = data.translate(bytes(b"\n\r\ndata: {}"[byte % 11] if byte > 127 else byte for byte in range(256)))
    readings = []
    for size in (len(data) + 1, int.from_bytes(data[:1]) % 7 + 1):
        reader = EventReader()
        read = [event for at in range(0, len(data), size) for event in reader.feed(data[at : at + size])]
        read += reader.rest()
        assert b"".join(event.raw for event in read) == data
        readings.append([(event.data, event.json()) for event in read if event.data])
    assert repr(readings[0]) == repr(readings[1])


def digests(data):
    """Every quoted line is behind the fence, within the budget, and free of control characters."""
    text = decode_foreign(data) or data.decode(errors="replace")
    quoted = digest(text, 300, _pick(["", "a.py", "a.md", "git diff", "rg x", "ls"], data)).quote()
    assert len(quoted) <= 300
    assert all(re.fullmatch(r"\| \d+: [^\0-\b\n-\x1f\x7f-\x9f]+", line) for line in quoted.splitlines())


@cache
def folding_request(wire):
    client = long_history(1, steps=45, wire=wire)
    return client.path, client.body()


def requests(data):
    path, body = folding_request(_pick(WIRES, data))
    return checked_attempt(path, mutated(body, data[1:]))


def checked_attempt(path, body):
    """Any body goes out as it came, or as JSON whose references all open. None makes a fault of ours."""
    content = json.dumps(body).encode()
    request = ModelRequest(*endpoint_at(path), "http://provider", path, content, Caller(), 0)
    attempt = Engine().begin(request, SMALL_WINDOWS)
    assert attempt.reason not in reasons.FAULTS
    if attempt.body:
        json.loads(attempt.body)
        restored(" ".join(set(REF.findall(attempt.body.decode())) - set(REF.findall(content.decode()))))
    return attempt


@cache
def _stream(wire):
    client = ScriptedClient(wire)
    client.say("Go on.")
    provider = Provider(lambda prompt: Reply("Some text.", (Call("Bash", {"command": "ls"}),), "A thought."))
    return client, list(route(client.path)[0].events(provider.ask(client.path, client.body())))


def replies(data):
    """A stream that calls no tool of ours is relayed byte for byte, whatever is in it."""
    client, stream = _stream(_pick(WIRES, data))
    wire, _ = endpoint_at(client.path)
    sent = b"".join(b"data: %b\n\n" % json.dumps(event).encode() for event in mutated(stream, data[1:]))
    joined = JoinedReply(wire, wire.body(json.dumps(client.body()).encode()))
    joined.expect(
        Hiding(frozenset(["decompress", "call"]), frozenset(["deploy", "call"])), Toolbox("", ("ctx_job",))
    )
    with _quiet():
        relayed = joined.feed(sent) + joined.end_stream()
    # But a piece of a call that comes before the call's name has to wait for it.
    assert relayed == sent or (wire.name == "chat" and _without_calls(relayed) == _without_calls(sent))


def _without_calls(stream):
    return [
        json.loads(event.data, object_hook=lambda fields: fields | {"tool_calls": None})
        for event in EventReader().feed(stream)
    ]


@cache
def _rows(name):
    return [json.loads(line) for line in (SAMPLES / f"{name}.jsonl").read_bytes().splitlines()[:30]]


def transcripts(data):
    """A transcript is read, or refused with a message."""
    rows = mutated(_rows(_pick(["claude-code", "codex", "codebuddy"], data)), data[1:])
    path = home.private_folder(home.home()) / "fuzzed.jsonl"
    path.write_text("\n".join(map(json.dumps, rows)))
    with suppress(HctxError):
        read_transcript(path)


def hook_input(data):
    """Whatever a client sends to a hook, it is answered without a fault."""
    given = {
        "session_id": "one",
        "cwd": str(home.home()),
        "prompt": "Fix the cart.",
        "source": "resume",
        "tool_name": _pick(["Bash", "Read", "Edit", "TodoWrite", "WebFetch", "mcp__a__b"], data[2:]),
        "tool_input": {"command": "pytest -q", "file_path": "a.py", "todos": [{"content": "Check"}]},
        "tool_response": {"stdout": "1 failed", "stderr": "", "exitCode": 1},
    }
    name = _pick(["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"], data[1:])
    handle(Event(_pick(DIALECTS, data), name, json.dumps(mutated(given, data[3:])).encode()))


TARGETS = {each.__name__: each for each in (events, digests, requests, replies, transcripts, hook_input)}
