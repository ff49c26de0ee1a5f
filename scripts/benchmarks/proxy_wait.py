"""The time that the proxy adds to a request, beside a bare mitmproxy and, if given, Headroom. Linux only.

It runs in a network namespace of its own, where api.anthropic.com is a provider on loopback that answers
at once. Each request of a growing conversation goes to every contender in turn, so all meet the same load.
"""

import argparse
import http.client
import json
import ssl
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import groupby
from pathlib import Path
from statistics import median, quantiles

from conversations import Conversation
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509 import DNSName
from mitmproxy import certs
from proxies import BIN, enter_namespace, start, start_hctx, start_headroom

HOST, PLAIN = "api.anthropic.com", 8000
SIZES = {"100 KB": 100_000, "1 MB": 1_000_000, "4 MB": 4_000_000}
REQUESTS, STRETCH = 40, 500
AGENTS = (20, 50)
PARTS = ("memory", "waits", "fold", "long", "agents")
HEADERS = {"content-type": "application/json", "x-api-key": "made-up", "anthropic-version": "2023-06-01"}


class Provider(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True
    received = 0

    def do_POST(self):
        Provider.received = len(self.rfile.read(int(self.headers["content-length"])))
        usage = {"input_tokens": Provider.received // 3, "output_tokens": 1}
        message = {"id": "m", "type": "message", "role": "assistant", "content": [], "usage": usage}
        events = [{"type": "message_start", "message": message}, {"type": "message_stop"}]
        reply = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events).encode()
        head = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ncontent-length: %d\r\n\r\n"
        self.wfile.write(head % len(reply) + reply)

    def log_message(self, *_):
        pass


def start_provider(folder):
    """Returns the root that its certificate chains to."""
    key, root = certs.create_ca("Benchmark", "Benchmark", 2048)
    (folder / "root.pem").write_bytes(root.public_bytes(Encoding.PEM))
    secret = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    (folder / "server.pem").write_bytes(secret + certs.dummy_cert(key, root, HOST, [DNSName(HOST)]).to_pem())
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "server.pem")
    plain, secure = (ThreadingHTTPServer(("127.0.0.1", port), Provider) for port in (PLAIN, 443))
    secure.socket = tls.wrap_socket(secure.socket, server_side=True)
    for server in (plain, secure):
        threading.Thread(target=server.serve_forever, daemon=True).start()
    return folder / "root.pem"


class Route:
    def __init__(self, port, prefix="", tls=False):
        self.prefix, self.port, self.tls = prefix, port, tls
        self.connection = None

    def send(self, body):
        """Milliseconds. A connection that was closed while idle is opened again, untimed."""
        with suppress(OSError, http.client.HTTPException, AttributeError):
            return self._timed(body)
        if self.tls:
            self.connection = http.client.HTTPSConnection(
                "127.0.0.1", self.port, context=ssl._create_unverified_context()
            )
            if self.port != 443:
                self.connection.set_tunnel(HOST)
        else:
            self.connection = http.client.HTTPConnection("127.0.0.1", self.port)
        self.connection.connect()
        return self._timed(body)

    def _timed(self, body):
        started = time.perf_counter()
        self.connection.request("POST", f"{self.prefix}/v1/messages", body, HEADERS)
        reply = self.connection.getresponse()
        content = reply.read()
        assert reply.status == 200, content
        return (time.perf_counter() - started) * 1000


def waits(routes):
    print("Median milliseconds added to a request, and the ratio to a bare mitmproxy:")
    for seed, (label, size) in enumerate(SIZES.items()):
        for tls in (False, True):
            talk, times = Conversation(f"{seed}{tls}"), {name: [] for name in routes[tls]}
            while talk.size < size:
                talk.step()
            for _ in range(REQUESTS if size > 100_000 else REQUESTS // 2):
                talk.step()
                body = talk.body()
                for name, route in routes[tls].items():
                    times[name].append(route.send(body))
            direct = median(times.pop("direct")[1:])
            added = {name: median(taken[1:]) - direct for name, taken in times.items()}
            row = [f"{name} {ms:.1f} ({ms / added['mitmproxy']:.1f}x)" for name, ms in added.items()]
            print(f"  {label:>6}, {'intercepted' if tls else 'base URL':11}  {'  '.join(row)}")


def long_conversation(route, steps):
    """Past the first stretch only every tenth request is sent, since each holds many megabytes."""
    talk, folding, sizes = Conversation("long"), [], []
    while talk.steps < steps:
        for _ in range(1 if talk.steps < STRETCH else 10):
            talk.step()
        taken = route.send(talk.body())
        if sizes and Provider.received < sizes[-1][1] and talk.steps <= STRETCH:
            folding.append(taken)
        sizes.append((talk.steps, Provider.received))
    p95 = quantiles(folding, n=20, method="inclusive")[-1]
    print(f"A request that folds, of {len(folding)} in {STRETCH} steps: p95 {p95:.0f} ms")
    stretches = groupby(sizes, lambda sent: (sent[0] - 1) // STRETCH)
    largest = [max(size for _, size in sent) // 1000 for _, sent in stretches]
    print(f"Largest request in each {STRETCH} steps, KB:", *largest)


def memory(routes, processes):
    talks = [Conversation(f"memory {number}") for number in range(20)]
    for _ in range(8):
        for talk in talks:
            for _ in range(30):
                talk.step()
            for name in processes:
                routes[name].send(talk.body())
    sizes = (f"{name} {process.memory_info().rss >> 20} MB" for name, process in processes.items())
    print(f"Memory after 20 conversations of 240 steps: {', '.join(sizes)}")


def many_agents(crowds):
    """Each crowd has a proxy of its own. Their conversations of 200 steps take turns for 40 more.

    `crowds` gives a route and a process for each number of agents. Work in the background counts too.
    """
    talks = {count: [Conversation(f"agent {number}") for number in range(count)] for count in crowds}
    for count, (route, _) in crowds.items():
        for talk in talks[count]:
            for _ in range(200):
                talk.step()
            route.send(talk.body())
    before = {count: processor_seconds_once_idle(process) for count, (_, process) in crowds.items()}
    megabytes = dict.fromkeys(crowds, 0)
    for _ in range(REQUESTS):
        for count, (route, process) in crowds.items():
            for talk in talks[count]:
                talk.step()
                route.send(talk.body())
                megabytes[count] = max(megabytes[count], process.memory_info().rss >> 20)
    for count, (_, process) in crowds.items():
        each = (processor_seconds_once_idle(process) - before[count]) / (REQUESTS * count) * 1000
        print(f"{count} agents: {each:.1f} ms of processor time a request, and at most {megabytes[count]} MB")


def processor_seconds_once_idle(process):
    """The proxy stores a conversation's newest steps two seconds later at most."""
    before, now = -1, 0
    while now - before > 0.05:
        time.sleep(2.5)
        before, now = now, sum(process.cpu_times()[:2])
    return now


def beside_a_fold(route, process):
    """One conversation goes on, while the proxy folds another that it has never seen."""
    talk, unseen = Conversation("beside"), Conversation("unseen")
    while talk.size < SIZES["1 MB"]:
        talk.step()
    while unseen.size < 10_000_000:
        unseen.step()

    def go_on():
        time.sleep(0.05)
        talk.step()
        return route.send(talk.body())

    go_on()
    processor_seconds_once_idle(process)  # or its indexing would slow down what is compared with
    alone = [go_on() for _ in range(REQUESTS)]
    with ThreadPoolExecutor() as pool:
        fold, beside = pool.submit(Route(route.port, route.prefix).send, unseen.body()), []
        while not fold.done():
            beside.append(go_on())
    print(f"Requests of 1 MB, while 10 MB take {fold.result() / 1000:.1f} s to fold:")
    for name, taken in (("before", alone), ("meanwhile", beside)):
        print(f"  {name:9}  {len(taken)} requests, median {median(taken):.0f} ms, most {max(taken):.0f} ms")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--headroom", help="the peer's `headroom` program")
    parser.add_argument("--steps", type=int, default=10_000, help="of the long conversation")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    enter_namespace()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "hosts").write_text(f"127.0.0.1 localhost {HOST}\n")
        subprocess.run(["mount", "--bind", folder / "hosts", "/etc/hosts"], check=True)
        root, upstream = start_provider(folder), f"http://127.0.0.1:{PLAIN}"
        modes = ["--mode", f"reverse:{upstream}@8001", "--mode", "regular@8002"]
        start(stack, [BIN / "mitmdump", "-q", *modes, "--no-http2", "--ssl-insecure"], 8002, folder)
        processes = {"hctx": start_hctx(stack, 8787, folder, SSL_CERT_FILE=str(root))}
        routes = {
            False: {
                "direct": Route(PLAIN),
                "mitmproxy": Route(8001),
                "hctx": Route(8787, f"/bili/{upstream}"),
            },
            True: {
                "direct": Route(443, tls=True),
                "mitmproxy": Route(8002, tls=True),
                "hctx": Route(8787, tls=True),
            },
        }
        if options.headroom:
            processes["headroom"] = start_headroom(stack, options.headroom, 8003, folder, upstream)
            routes[False]["headroom"] = Route(8003)
        if "memory" in options.only:
            memory(routes[False], processes)
        if "waits" in options.only:
            waits(routes)
        if "fold" in options.only:
            beside_a_fold(routes[False]["hctx"], processes["hctx"])
        if "long" in options.only:
            long_conversation(routes[False]["hctx"], options.steps)
        if "agents" in options.only:
            crowds = {}
            for port, count in enumerate(AGENTS, 8788):
                (home := folder / f"{count} agents").mkdir()
                crowds[count] = Route(port, f"/bili/{upstream}"), start_hctx(stack, port, home)
            many_agents(crowds)


if __name__ == "__main__":
    main()
