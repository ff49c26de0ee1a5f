"""The real proxy, while the disk, the provider or our own code fails."""

import gzip
import http.client
import json
import socket
import struct
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import psutil
import pytest

from hctx_addons.bodies import Decoder
from hctx_addons.engine import reasons
from hctx_addons.engine.wire.events import EventReader
from hctx_cli.simulator.provider import Call, Reply
from hctx_core.cleanup import retention
from hctx_core.index import originals
from hctx_core.proxy.record import read_record
from launchers import daemon
from tests.hctx_addons.bench import Bench
from tests.hctx_addons.test_folding import post
from tests.hctx_addons.test_promises import check_nothing_is_lost, seen
from tests.hctx_addons.test_served import OWN_TOOLS, scripted, stored
from tests.hctx_addons.wired import status_of, wired
from tests.hctx_core.cleanup.test_retention import age_by_days

CHAT = "/v1/chat/completions"
ASKED = json.dumps(
    {
        "model": "glm-5",
        "stream": True,
        "messages": [{"role": "user", "content": "hi"}],
        "tools": [{"type": "function", "function": {"name": "Bash"}}],
    }
).encode()
STREAM_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
FAULTY_PROXY = """
import sys
from unittest import mock
from hctx_addons.server import serve
with mock.patch(sys.argv[1], side_effect=RuntimeError("made-up words of the user's")):
    serve(False, ("127.0.0.1", int(sys.argv[2])))
"""


def event(delta=None, finish=None, **more):
    chunk = {"choices": [{"index": 0, "delta": delta or {}, "finish_reason": finish}], **more}
    return b"data: %b\n\n" % json.dumps(chunk).encode()


def stream(*events, ends=True):
    return STREAM_HEAD + b"".join(b"%x\r\n%b\r\n" % (len(each), each) for each in [*events, *[b""] * ends])


OUR_CALL = event(
    {"tool_calls": [{"index": 0, "id": "c", "function": {"name": "hc_status", "arguments": ""}}]}
)


@contextmanager
def raw_provider(proxy, *replies, before_reset=lambda: None):
    """Answers with these bytes, and resets the connection where they break off. Yields the base URL."""

    def answer():
        for reply in replies:
            connection, _ = server.accept()
            with connection, connection.makefile("rb") as incoming:
                incoming.readline()
                incoming.read(int(http.client.parse_headers(incoming)["content-length"]))
                connection.sendall(reply)
                if not reply.endswith(b"0\r\n\r\n"):
                    before_reset()
                    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=answer, daemon=True).start()
        yield f"{proxy}/bili/http://127.0.0.1:{server.getsockname()[1]}"


@contextmanager
def faulty_proxy(function, port):
    """The real proxy, in which that function always raises."""
    with subprocess.Popen([sys.executable, "-c", FAULTY_PROXY, function, str(port)]) as process:
        try:
            while process.poll() is None and not ((found := daemon.find_proxy()) and found.health()):
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def test_a_provider_that_breaks_off_is_seen_to_and_leaves_nothing_in_flight(proxy):
    with raw_provider(proxy, b"") as base:
        assert post(base, CHAT, ASKED).status == 502

    text, arrived = event({"content": "Half"}), threading.Event()
    with raw_provider(proxy, stream(text, ends=False), before_reset=arrived.wait) as base:
        reply = post(base, CHAT, ASKED)
        assert reply.read(len(text)) == text
        arrived.set()
        with pytest.raises(http.client.IncompleteRead):
            reply.read()

    # While it is asked again after a call to a tool of ours.
    with raw_provider(proxy, stream(text, OUR_CALL, event(finish="tool_calls")), b"") as base:
        with pytest.raises(http.client.IncompleteRead) as broken:
            post(base, CHAT, ASKED).read()
        assert broken.value.partial == text
    assert daemon.find_proxy().health()["in_flight"] == 0


def test_a_client_that_gives_up_on_a_silent_provider_frees_both_ends(proxy, free_port):
    with socket.create_server(("127.0.0.1", 0)) as server:
        client = http.client.HTTPConnection("127.0.0.1", free_port)
        client.request("POST", f"/bili/http://127.0.0.1:{server.getsockname()[1]}{CHAT}", ASKED)
        connection, _ = server.accept()
        with connection:
            connection.settimeout(30)
            assert connection.recv(4) == b"POST"
            client.close()
            while connection.recv(65536):  # until the proxy hangs up too
                pass
    assert daemon.find_proxy().health()["in_flight"] == 0


@pytest.mark.shared_proxy
def test_an_error_or_an_oddity_inside_a_stream_reaches_the_client(proxy):
    text = event({"content": "Half"})
    for last in (
        b'data: {"error": {"code": "1302", "message": "\xe5\xb9\xb6\xe5\x8f\x91"}}\n\n',
        event(finish="error", error={"message": "overloaded"}),
        event({"content": "more"}, score=float("nan")),
    ):
        for hidden in ([], [OUR_CALL]):
            with raw_provider(proxy, stream(text, *hidden, last)) as base:
                assert post(base, CHAT, ASKED).read() == text + last


@pytest.mark.shared_proxy
def test_a_call_whose_name_comes_late_keeps_its_id_and_the_finish_reason(proxy):
    pieces = [{"id": "call_1"}, {"function": {"name": "Bash", "arguments": "{}"}}]
    events = [event({"tool_calls": [piece | {"index": 0}]}) for piece in pieces]
    with raw_provider(proxy, stream(*events, event({"tool_calls": [{"index": 1}]}, "tool_calls"))) as base:
        relayed = post(base, CHAT, ASKED).read()
    choices = [json.loads(line[5:])["choices"][0] for line in relayed.splitlines() if line]
    calls = [call for choice in choices for call in choice["delta"]["tool_calls"]]
    assert (calls, choices[-1]["finish_reason"]) == ([pieces[0] | pieces[1] | {"index": 0}], "tool_calls")


@pytest.mark.parametrize(("start", "end"), [(b"", b"\n\r\n"), (b"", b"\r\r"), (b"\xef\xbb\xbf", b"\r\n\r\n")])
def test_a_stream_is_read_in_every_form_that_the_standards_allow(start, end):
    packed = b"".join(map(gzip.compress, [start + b"data: 1" + end, b": ping" + end + b"data:2" + end]))
    decoder, reader = Decoder("gzip"), EventReader()
    read = [each.data for byte in packed for each in reader.feed(decoder.feed(bytes([byte])))]
    assert read == [b"1", b"", b"2"]


@pytest.mark.parametrize("variant", ["anthropic-bound", "chat"])
def test_a_clock_that_jumps_either_way_fails_no_turn_and_loses_nothing(variant):
    bench = Bench(variant)
    bench.run_until_fold()
    for pause in (-400 * 86_400, 5, 800 * 86_400, 5, -3600):
        exchange = bench.step(pause=pause)
        assert (bench.sent[-1].reason, bench.row["direct_cost"] >= 0) == ("", True)
        check_nothing_is_lost(bench.client.history[:-1], exchange)
    assert bench.provider.refusals == []


def test_absurd_usage_does_not_stop_the_ledger(proxy, hctx):
    for tokens in (10**30, -5, 7):
        with raw_provider(proxy, stream(event(finish="stop", usage={"prompt_tokens": tokens}))) as base:
            post(base, CHAT, ASKED).read()
    totals = status_of(hctx)["totals"]
    assert (totals["requests"], totals["input_tokens"]) == (3, 7)


@pytest.mark.parametrize(
    "function",
    ["hctx_addons.engine.accounting.row_for", "hctx_addons.engine.served.reply.JoinedReply.splice"],
)
def test_a_fault_in_our_bookkeeping_leaves_the_reply_whole(function, free_port, home):
    with faulty_proxy(function, free_port) as proxy:
        for streamed in (True, False):
            with wired(proxy, "chat", tools=OWN_TOOLS, stream=streamed) as link:
                scripted(link, Reply("One.", (Call("hc_status"),)), Reply("Two."))
                reply = link.step()
                assert (reply.text.split(), reply.calls) == (["One.", "Two."], ())
    log = (home / "state" / "logs" / "proxy.log").read_text("utf-8")
    assert "RuntimeError" in log
    assert "made-up" not in log


def test_a_fault_in_answering_our_tool_sends_the_original_or_else_says_so(free_port):
    with faulty_proxy("hctx_addons.engine.attempt.Attempt.next_round", free_port) as proxy:
        with wired(proxy, "anthropic", tools=OWN_TOOLS, stream=False) as link:
            scripted(link, Reply("One.", (Call("hc_status"),)), Reply("Two."))
            assert link.step().text == "Two."
            assert link.last.body == link.client.fork(-1).body()
        with raw_provider(proxy, stream(OUR_CALL, event(finish="tool_calls"))) as base:
            told = json.loads(post(base, CHAT, ASKED).read().removeprefix(b"data: "))
            assert reasons.OUR_FAULT in told["error"]["message"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits the files of another process")
def test_on_a_full_disk_the_view_holds_and_nothing_new_is_folded(proxy, hctx):
    process = psutil.Process(read_record().pid)
    with wired(proxy, "anthropic-bound") as link:
        link.run_until_folded()
        before, limits = seen(link.last), process.rlimit(psutil.RLIMIT_FSIZE)
        process.rlimit(psutil.RLIMIT_FSIZE, (0, limits[1]))
        for _ in range(60):
            link.step()
        assert seen(link.last)[: len(before)] == before
        check_nothing_is_lost(link.client.history[:-1], link.last)

        process.rlimit(psutil.RLIMIT_FSIZE, limits)
        size = link.last.usage.input
        for _ in range(10):  # a fold may wait for a big step to become old enough
            link.step()
        assert link.last.usage.input < size
        check_nothing_is_lost(link.client.history[:-1], link.last)
        assert link.provider.refusals == []
    status = status_of(hctx)
    assert status["totals"]["requests"] == len(link.provider.received)
    assert list(status["not_folded_today"]) == [reasons.INDEX_FAILED]


def test_a_config_that_changes_or_breaks_in_mid_conversation_leaves_the_view(proxy, home):
    good = json.loads((home / "config.json").read_bytes())
    with wired(proxy, "anthropic-bound") as link:
        link.run_until_folded()
        for written in (json.dumps(good | {"profile": "careful"}), '{"profile": ', '{"profile": 7}'):
            (home / "config.json").write_text(written)
            before = link.last.usage.input
            link.step()
            assert link.last.usage.read == before
    (home / "config.json").write_text(json.dumps(good))


def test_a_reference_in_a_tool_result_is_renewed_while_its_conversation_goes_on(proxy, hctx):
    old = age_by_days(stored("a long build log"), 40)
    idle = age_by_days(stored("another"), 40)
    with wired(proxy, "chat") as link:
        link.client.say(f"The log is at {old}.")
        link.step()
    hctx("status")
    retention.expire(30)
    assert (originals.exists(old), originals.exists(idle)) == (True, False)
