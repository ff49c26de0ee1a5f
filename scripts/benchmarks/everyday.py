"""What a user waits for outside a model request, on an empty index and on a big one, beside each aim.

The big one holds lines of this Python's standard library, shuffled, and a ledger of 100,000 requests.
Commands take turns, so that a busy moment hits them all, and run from compiled bytecode, as installed.
"""

import argparse
import asyncio
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

from conversations import LIBRARY
from mcp import Client, StdioServerParameters

from hctx_core import home, search
from hctx_core.index import ledger, originals
from hctx_core.index.database import database, open_index
from hctx_core.original import Original

HCTX = str(Path(sys.executable).with_name("hctx"))
QUERIES = [
    "how is a socket timeout set",
    "parse a date header",
    "ZipFile extract member",
    "self return",
    "qzvxkwjj",
]
RUNS = 15
REQUESTS = 100_000
AIMS = {
    "hctx --help": 100,
    "hctx status": 100,
    "hctx status, with no proxy": 100,
    "hctx launch claude-code adds": 150,
    "hctx launch -- COMMAND adds": 150,
    "hc_search, the median query": 50,
    "hc_search, the slowest query": 50,
    "decompress": 5,
    "that first call, over the import": 1.2,
}


def since(started):
    return (time.perf_counter() - started) * 1000


def run(*command):
    started = time.perf_counter()
    subprocess.run(command, check=True, stdin=subprocess.DEVNULL, capture_output=True)
    return since(started)


def medians(timers):
    """The first round is left out: it compiles the source and reads the files in."""
    rounds = [{name: timer() for name, timer in timers.items()} for _ in range(RUNS + 1)][1:]
    return {name: median(each[name] for each in rounds) for name in timers}


def index_size():
    database.execute_sql("PRAGMA wal_checkpoint(TRUNCATE)")
    return home.index_file().stat().st_size


def fill_texts(megabytes, project):
    lines = [
        line for file in sorted(LIBRARY.glob("*.py")) for line in file.read_bytes().splitlines(keepends=True)
    ]
    dice = random.Random(1)
    while index_size() < megabytes * 1e6:
        runs = (dice.choices(range(len(lines)), k=20) for _ in range(2000))
        texts = [b"".join(b"".join(lines[at : at + 10]) for at in starts) for starts in runs]
        originals.store(
            map(Original, texts), originals.Holder(project, "", "compression/compression-message")
        )
        search.catch_up()


def fill_ledger(project):
    """A request every 25 seconds, from two sessions at a time. Every seventh is a side request."""
    now = time.time()
    with database.atomic():
        for number in range(REQUESTS):
            session, is_aside = number // 400 * 2 + number % 2, number % 7 == 0
            ledger.record(
                time=now - (REQUESTS - number) * 25,
                project=project + "-other" * (session % 5),
                client=("claude-code", "codex", "qoder-cn")[session % 3],
                session=f"{session:036}",
                conversation=f"{session:016}",
                reason="the request has no decompress tool" * is_aside,
                dollars=1 if is_aside else 3,
                status=200,
                input=50_000,
                cost=9000,
                direct_cost=15_000,
            )


def server():
    return Client(StdioServerParameters(command=HCTX, args=["mcp"], env=dict(os.environ)))


async def start_server(tool=None):
    started = time.perf_counter()
    async with server() as client:
        await client.list_tools()
        if tool:
            await client.call_tool(tool, {"summary": "Nothing yet."})
        return since(started)


def import_mcp():
    """Until the import ends. The exit is left out, as the server's is."""
    started = time.perf_counter()
    with subprocess.Popen([sys.executable, "-uc", "import mcp; print()"], stdout=subprocess.PIPE) as python:
        python.stdout.readline()
        return since(started)


async def call_tools(ref):
    """From the client's side of a running server, so with the protocol's own time."""
    async with server() as client:

        async def timed(tool, **arguments):
            started = time.perf_counter()
            answer = await client.call_tool(tool, arguments)
            assert not answer.is_error, answer
            return since(started)

        searches = [median([await timed("hc_search", query=query) for _ in range(RUNS)]) for query in QUERIES]
        return {
            "hc_search, the median query": median(searches),
            "hc_search, the slowest query": max(searches),
            "decompress": median([await timed("decompress", ref=ref) for _ in range(RUNS)]),
        }


def measure(project):
    output = Original((LIBRARY / "zipapp.py").read_bytes())
    originals.store([output], originals.Holder(project, "", "sandbox/content"))
    commands = {
        "a bare Python": [sys.executable, "-c", "pass"],
        **{f"hctx {name}": [HCTX, name] for name in ("--help", "status", "stats")},
        "hctx search": [HCTX, "search", "socket"],
        "hctx decompress": [HCTX, "decompress", output.ref],
        "hctx launch claude-code adds": [HCTX, "launch", "claude-code"],
        "hctx launch -- COMMAND adds": [HCTX, "launch", "--", "agent"],
        "direct": ["agent"],
    }
    run(HCTX, "start")
    try:
        rows = medians({name: partial(run, *command) for name, command in commands.items()})
    finally:
        run(HCTX, "stop")
    direct = rows.pop("direct")
    rows = {name: taken - direct if name.endswith(" adds") else taken for name, taken in rows.items()}
    rows |= medians({"hctx status, with no proxy": partial(run, HCTX, "status")})
    rows |= asyncio.run(call_tools(output.ref))
    starts = medians(
        {
            "import mcp": import_mcp,
            "MCP server, until it lists its tools": lambda: asyncio.run(start_server()),
            "MCP server, until a first call ends": lambda: asyncio.run(start_server("compress")),
        }
    )
    bare, _, ours = starts.values()
    return rows | starts | {"that first call, over the import": ours / bare}


def install_agents(folder):
    """They end at once, so a launch's time is its start and its end."""
    for name in ("claude", "agent"):
        home.write_private(folder / name, b"#!/bin/sh\n")
        (folder / name).chmod(0o700)
    os.environ["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"


def show(small, big):
    size = index_size()
    print(f"{'Median milliseconds':38} {'empty':>7} {f'{size / 1e6:.0f} MB':>8} {'aim':>6}")
    for name in small:
        aim = AIMS.get(name, "")
        missed = "  missed" if aim and max(small[name], big[name]) > aim else ""
        print(f"{name:38} {small[name]:7.2f} {big[name]:8.2f} {aim:>6}{missed}")
    (text,) = database.execute_sql("SELECT sum(size) FROM original").fetchone()
    print(f"The index takes {size / text:.2f} times its unique text; the aim is 1.5.")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--megabytes", type=int, default=1000, help="the size of the big index")
    megabytes = parser.parse_args().megabytes
    with tempfile.TemporaryDirectory() as scratch, socket.create_server(("127.0.0.1", 0)) as probe:
        os.environ |= {"HOME": scratch, "HYPERCONTEXT_HOME": f"{scratch}/home"}
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        install_agents(Path(scratch, "bin"))
        os.chdir(home.private_folder(Path(scratch, "project")))
        run(HCTX, "config", "set", "compression.port", str(probe.getsockname()[1]))
        probe.close()
        project = home.project_of(".")
        open_index()
        small = measure(project)
        fill_texts(megabytes, project)
        fill_ledger(project)
        show(small, measure(project))
        os.chdir(LIBRARY)


if __name__ == "__main__":
    main()
