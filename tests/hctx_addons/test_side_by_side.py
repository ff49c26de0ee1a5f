"""Many conversations at once: none waits for another's fold, and none pushes another out of memory."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from hctx_addons.engine import conversations, reasons
from hctx_addons.engine.history import history
from hctx_addons.engine.working_set.known_files import KnownFiles
from hctx_cli.simulator.provider import Provider, serve
from hctx_core.index import originals
from hctx_core.index.database import database, open_index
from hctx_core.original import Original
from launchers import daemon
from tests.endurance import long_history
from tests.hctx_addons.bench import REF, Bench
from tests.hctx_addons.wired import wired

# The real proxy, but a fold of a history in Chat Completions lasts until the proxy's input is closed.
SLOW_PROXY = """
import os, sys
from hctx_addons.engine import attempt
from hctx_addons.server import serve

def next_fold(reading, *rest, real=attempt.next_fold):
    if reading.request.wire.name == "chat":
        os.write(1, b".")
        os.read(0, 1)
    return real(reading, *rest)

attempt.next_fold = next_fold
serve(foreground=False, address=("127.0.0.1", int(sys.argv[1])))
"""


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_conversation_goes_on_and_folds_while_more_folds_are_under_way_than_asyncio_has_threads(free_port):
    count, slow = min(32, os.cpu_count() + 4) + 1, Provider(window=2_000_000)
    command, url = [sys.executable, "-c", SLOW_PROXY, str(free_port)], f"http://127.0.0.1:{free_port}"
    with (
        serve(slow) as slow_url,
        ThreadPoolExecutor(count + 1) as pool,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process,
    ):
        try:
            wait_until(lambda: (proxy := daemon.find_proxy()) and proxy.health())
            folds = [pool.submit(long_history(seed).send, f"{url}/bili/{slow_url}") for seed in range(count)]
            assert pool.submit(process.stdout.read, count).result(timeout=120) == b"." * count
            with wired(url, "anthropic") as other:
                other.run_until_folded()
            assert not slow.received
            process.stdin.close()
            for fold in folds:
                fold.result()
        finally:
            if proxy := daemon.find_proxy():
                proxy.process.kill()
    assert [bool(REF.search(exchange.text)) for exchange in slow.received] == [True] * count


def test_another_thread_gets_to_write_while_a_big_fold_is_being_stored(monkeypatch):
    bench, order, store = Bench("chat"), [], originals.store

    def other_write():
        open_index()
        with database.atomic("IMMEDIATE"):
            store([Original(b"another conversation's")], None)
            order.append("other")
        database.close()

    def store_part_of_fold(*arguments):
        if not order:
            pool.submit(other_write)
            wait_until(database._turns._next.locked)
        order.append("fold")
        store(*arguments)

    monkeypatch.setattr(originals, "store", store_part_of_fold)
    with ThreadPoolExecutor() as pool:
        assert bench.prepare(long_history(1, steps=150)).new_fold
    assert order.index("other") < len(order) - 3  # the last three store the summaries and the fold itself


def test_a_fold_is_not_sent_if_a_purge_took_a_part_of_it_while_it_was_being_stored(monkeypatch):
    store, purged = originals.store, []

    def store_and_purge(some, holder):
        store(some := list(some), holder)
        if not purged:
            purged.append(some[0].ref)
            database.execute_sql("DELETE FROM original WHERE ref = ?", purged)

    monkeypatch.setattr(originals, "store", store_and_purge)
    attempt = Bench("chat").prepare(long_history(1, steps=150))
    assert purged
    assert (attempt.fold, attempt.reason) == (None, reasons.INDEX_FAILED)


def test_with_fifty_agents_a_request_still_reads_only_its_new_step(monkeypatch):
    bench, read = Bench("chat"), []
    clients = [long_history(seed, steps=35) for seed in range(50)]
    for client in clients:
        bench.send(client, pause=0)
    assert all(attempt.fold for attempt in bench.sent)

    def noting(owner, name):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given, **named: read.append(name) or real(*given, **named))

    noting(KnownFiles, "after")
    noting(conversations, "unpack")
    noting(history, "_entry_after")
    for client in clients:
        bench.step(client, pause=0)
    assert read.count("unpack") == 0
    assert read.count("after") == len(clients)
    assert read.count("_entry_after") < 6 * len(clients)
