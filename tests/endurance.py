"""Long runs against the real proxy. The suite runs them small, and scripts/endurance.py at full size."""

import http.client
import json
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

from hctx_cli.simulator.client import ScriptedClient
from hctx_cli.simulator.provider import Provider, Reply, serve
from hctx_core.config import load_config
from hctx_core.index import ledger
from hctx_core.index.database import database
from hctx_core.search.indexing import pending_bytes
from launchers import daemon
from tests.agent import Agent
from tests.hctx_addons.bench import REF, VARIANTS, restored
from tests.hctx_addons.test_promises import check_nothing_is_lost
from tests.hctx_addons.wired import wired


def long_history(seed, steps=50, wire="chat"):
    """A client whose next request is folded, since no cache holds any of it."""
    agent, client = Agent(seed), ScriptedClient(wire)
    for step in range(steps):
        agent.go_on(client)
        reply = agent.reply()
        calls = tuple(replace(call, id=f"call_{step}_{at}") for at, call in enumerate(reply.calls))
        client.history.append(replace(reply, id=f"old{step}", calls=calls, thinking=""))
    agent.go_on(client)
    return client


def kills(count):
    """Each life of the proxy makes one fold, and is killed at a random moment of the next."""
    dice, provider, refs, moments = random.Random(1), Provider(window=2_000_000), set(), Counter()
    with serve(provider) as url:
        for life in range(count):
            proxy, _ = daemon.start(load_config())
            base, wire = f"{proxy.record.url}/bili/{url}", dice.choice(["anthropic", "chat", "responses"])
            clients = [long_history(2 * life + each, wire=wire) for each in range(2)]
            histories, started = [client.history[:] for client in clients], time.monotonic()
            clients[0].send(base)
            # The next fold may take twice as long, since the first is being indexed meanwhile.
            killer = threading.Timer(dice.uniform(0, 2 * (time.monotonic() - started)), proxy.process.kill)
            killer.start()
            with suppress(OSError, http.client.HTTPException, LookupError, ValueError):  # the reply broke off
                clients[1].send(base)
            killer.join()
            while proxy.is_alive():
                time.sleep(0.01)
            time.sleep(0.05)  # the provider may still be reading what was sent
            provider.received[:] = [exchange for exchange in provider.received if exchange.body]
            assert not provider.refusals
            for history, exchange in zip(histories, provider.received, strict=False):
                assert REF.search(exchange.text)
                check_nothing_is_lost(history, exchange)
                refs.update(REF.findall(exchange.text))
            moments["after it was sent" if len(provider.received) > 1 else "before it was sent"] += 1
            provider.received.clear()
            database.close()  # so that the next life has to recover the log by itself
    assert all(any(restored(ref)) for ref in refs)
    assert database.pragma("integrity_check") == "ok"
    return {"killed": dict(moments), "references restored": len(refs)}


def soak(conversations, requests, steps):
    """So many conversations at once, in all formats. After `steps` requests each gives way to a new one."""
    proxy, _ = daemon.start(load_config())
    variants, megabytes, lock = list(VARIANTS), [], threading.Lock()

    def converse(seed):
        with wired(proxy.record.url, variants[seed % len(variants)], seed) as link:
            for _ in range(steps):
                link.step()
                assert not link.last.refusal
                with lock:
                    megabytes.append(proxy.process.memory_info().rss >> 20)
                # Old requests would fill our own memory, but the stand-in numbers its replies by them.
                link.provider.received[:] = [link.last] * len(link.provider.received)
            check_nothing_is_lost(link.client.history[:-1], link.last)

    with ThreadPoolExecutor(conversations) as pool:
        list(pool.map(converse, range(requests // steps)))
    sockets = len(proxy.process.net_connections())
    daemon.stop(proxy, on_waiting=lambda count: None)
    rows = list(ledger.Request.select().where(*ledger.within(0)))
    assert Counter((row.status, row.reason) for row in rows) == {(200, ""): len(megabytes)}
    tenths = [max(megabytes[len(rows) * at // 10 : len(rows) * (at + 1) // 10]) for at in range(10)]
    return {
        "requests": len(rows),
        "folds": sum(row.new_fold for row in rows),
        "most megabytes in each tenth": tenths,
        "sockets left": sockets,
    }


def sizes(step_counts):
    """What it costs the proxy to fold a history that it has never seen, and then to pass on the next step."""
    figures = {}
    for steps in step_counts:
        proxy, _ = daemon.start(load_config())
        with serve(provider := Provider(window=10**8)) as url:
            base, client, seconds = f"{proxy.record.url}/bili/{url}", long_history(steps, steps), []
            long_history(0).send(base)  # so that nothing is left to import
            for _ in range(2):
                while pending_bytes():
                    time.sleep(0.1)
                before = sum(proxy.process.cpu_times()[:2])
                client.send(base)
                seconds.append(round(sum(proxy.process.cpu_times()[:2]) - before, 2))
                client.say("Go on.")
            check_nothing_is_lost(client.history[-60:-2], provider.received[-1])
        figures[f"{steps} steps"] = {
            "megabytes sent": round(len(json.dumps(client.body())) / 2**20, 1),
            "processor seconds": seconds,
            "megabytes of memory": proxy.process.memory_info().rss >> 20,
        }
        daemon.stop(proxy, on_waiting=lambda count: None)
    return figures


def silence(seconds):
    """One provider says nothing at all for so long, and another stops after its first event."""
    proxy, _ = daemon.start(load_config())

    def ask(in_stream):
        provider = Provider(hold=threading.Event())
        threading.Timer(seconds, provider.hold.set).start()
        provider.script = lambda prompt: Reply("Done." if in_stream or provider.hold.wait() else "")
        with serve(provider) as url:
            connection = http.client.HTTPConnection(proxy.record.url.removeprefix("http://"))
            body = '{"model": "m", "stream": true, "messages": [{"role": "user", "content": "Think."}]}'
            connection.request("POST", f"/bili/{url}/v1/chat/completions", body, {"Connection": "close"})
            assert connection.getresponse().read() == provider.received[0].sent

    with ThreadPoolExecutor() as pool:
        list(pool.map(ask, [False, True]))
    return {"replies that arrived whole": 2}
