"""The server does a hook's slow work, and the hook does it all the same if the server does not."""

import json
import socket
import subprocess
import threading
from contextlib import suppress

import pytest

from hctx_core.hooks import notes
from hctx_core.hooks.commands import hook_program
from hctx_core.index import ledger
from hctx_hooks.errand_runner import running_errands
from tests.hctx_hooks.samples import pytest_output

OUTPUT = pytest_output(True) + "中文\0"


def test_a_hook_that_delegates_loads_no_library_and_answers_alike(client):
    def answers_and_imports(session):
        python, *words = hook_program()
        call = {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "tool_use_id": "1"}
        call["tool_response"] = {"stdout": OUTPUT + "\ud800"}
        client.session = session
        client.send("UserPromptSubmit", prompt="Rename the cart module, please.")
        results = [
            subprocess.run(
                [python, "-X", "importtime", *words, client.id, event],
                input=json.dumps({"session_id": session, **fields}).encode(),
                capture_output=True,
            )
            for event, fields in (("PostToolUse", call), ("SessionStart", {"source": "compact"}))
        ]
        return [each.stdout for each in results], [b"peewee" in each.stderr for each in results]

    client.start_server()
    (shrunk, _), imports = answers_and_imports("alone")
    assert imports == [True, True]
    with running_errands():
        (delegated, snapshot), imports = answers_and_imports("helped")
    assert imports == [False, False]
    assert b"ctx://" in shrunk
    assert delegated == shrunk
    assert b"Rename the cart module" in snapshot
    assert ledger.kept_out(by_hooks=True).calls == 4
    assert notes.errand_runner().read() == ""


def test_another_clients_server_does_not_stand_for_this_ones(client):
    with running_errands():
        assert client.ran("pytest", OUTPUT) == {}


@pytest.mark.parametrize("fault", ["dead", "frozen", "stuck at work", "dies at work", "another program"])
def test_a_faulty_server_loses_nothing_and_a_stranger_learns_nothing(client, fault):
    client.start_server()
    received, done = [], threading.Event()

    def misbehave():
        with listener.accept()[0] as connection, suppress(OSError):
            connection.sendall(b"SERVER" if fault != "another program" else b"OTHERS")
            received.extend(iter(lambda: connection.recv(65536), b""))
            if fault == "stuck at work":
                done.wait(60)
            connection.sendall(b'{"result": fal')

    with socket.create_server(("127.0.0.1", 0)) as listener:
        notes.errand_runner().write(f"{listener.getsockname()[1]} HOOK SERVER")
        thread = threading.Thread(target=misbehave if fault not in ("dead", "frozen") else None, daemon=True)
        thread.start()
        if fault == "dead":
            listener.close()
        assert "ctx://" in client.ran("pytest", OUTPUT)["updatedToolOutput"]["stdout"]
        done.set()
        thread.join()
    assert ledger.kept_out(by_hooks=True).calls == 1
    if fault == "another program":
        assert b"".join(received) == b"HOOK"


def test_the_server_tells_nothing_to_a_caller_without_the_secret():
    with running_errands():
        port, secret, _ = notes.errand_runner().read().split()
        with socket.create_connection(("127.0.0.1", int(port)), timeout=60) as connection:
            connection.sendall(b"x" * len(secret))
            assert connection.recv(100) == b""
