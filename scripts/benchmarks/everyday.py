"""What a user waits for outside a model request, on an empty index and on a big one.

The big one holds lines of this Python's standard library, shuffled, and a ledger of 100,000 requests.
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
from pathlib import Path
from statistics import median

from conversations import LIBRARY
from mcp import Client, StdioServerParameters

from hctx_core import home, search
from hctx_core.index import ledger, originals
from hctx_core.index.database import database, open_index
from hctx_core.original import Original
from hctx_core.recall import recall

HCTX = str(Path(sys.executable).with_name("hctx"))
QUERIES = [
    "how is a socket timeout set",
    "parse a date header",
    "ZipFile extract member",
    "self return",
    "qzvxkwjj",
]
RUNS = 9


def milliseconds(action, runs=RUNS):
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        action()
        times.append((time.perf_counter() - started) * 1000)
    return median(times)


def run(*command):
    subprocess.run(command, check=True, stdin=subprocess.DEVNULL, capture_output=True)


def index_size():
    database.execute_sql("PRAGMA wal_checkpoint(TRUNCATE)")
    return home.index_file().stat().st_size


def fill(megabytes, project):
    """Returns the bytes of text stored."""
    lines = [
        line for file in sorted(LIBRARY.glob("*.py")) for line in file.read_bytes().splitlines(keepends=True)
    ]
    dice, stored = random.Random(1), 0
    while index_size() < megabytes * 1e6:
        runs = (dice.choices(range(len(lines)), k=20) for _ in range(2000))
        texts = [b"".join(b"".join(lines[at : at + 10]) for at in starts) for starts in runs]
        originals.store(
            map(Original, texts), originals.Holder(project, "", "compression/compression-message")
        )
        search.catch_up()
        stored += sum(map(len, texts))
    row = {"project": project, "input": 50_000, "cost": 9000, "direct_cost": 15_000, "dollars": 3}
    with database.atomic():
        ledger.record(**row)
        columns = ", ".join(f'"{name}"' for name in ledger.Request._meta.columns if name != "id")
        database.execute_sql(
            f"""WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
                INSERT INTO request ({columns}) SELECT {columns} FROM n, (SELECT * FROM request LIMIT 1)"""
        )
        database.execute_sql("UPDATE request SET time = time - id * 25, conversation = id / 200")
    return stored


async def start_server():
    async with Client(StdioServerParameters(command=HCTX, args=["mcp"], env=dict(os.environ))) as client:
        await client.list_tools()
        return time.perf_counter()


def server_start():
    times = []
    for _ in range(5):
        started = time.perf_counter()
        times.append((asyncio.run(start_server()) - started) * 1000)
    return median(times)


def measure(project):
    output = Original((LIBRARY / "zipapp.py").read_bytes())
    originals.store([output], originals.Holder(project, "", "sandbox/content"))
    scope = search.Scope((project,))
    rows = {
        f"hctx {' '.join(words)}": milliseconds(lambda words=words: run(HCTX, *words))
        for words in (["--help"], ["status"], ["stats"], ["search", "socket"], ["launch", "--", "true"])
    }
    rows["hctx decompress"] = milliseconds(lambda: run(HCTX, "decompress", output.ref))
    rows["MCP server, until it lists its tools"] = server_start()
    rows["search, in a running process"] = median(
        milliseconds(lambda q=q: search.search(q, scope), 3) for q in QUERIES
    )
    rows["decompress, in a running process"] = milliseconds(lambda: list(recall(output.ref, project=project)))
    return rows


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--megabytes", type=int, default=1000, help="the size of the big index")
    megabytes = parser.parse_args().megabytes
    with tempfile.TemporaryDirectory() as scratch, socket.create_server(("127.0.0.1", 0)) as probe:
        os.environ |= {"HOME": scratch, "HYPERCONTEXT_HOME": f"{scratch}/home"}
        os.chdir(home.private_folder(Path(scratch, "project")))
        run(HCTX, "config", "set", "compression.port", str(probe.getsockname()[1]))
        probe.close()
        project = home.project_of(".")
        run(HCTX, "start")
        try:
            open_index()
            small, stored = measure(project), fill(megabytes, project)
            big, size = measure(project), index_size()
        finally:
            run(HCTX, "stop")
        print(f"{'Median milliseconds':38} {'empty':>7} {f'{size / 1e6:.0f} MB':>8}")
        for name in small:
            print(f"{name:38} {small[name]:7.1f} {big[name]:8.1f}")
        for code in ("pass", "import mcp"):
            taken = milliseconds(lambda code=code: run(sys.executable, "-c", code))
            print(f"{f'python -c {code!r}':38} {taken:7.1f}")
        print(f"The index takes {size / stored:.2f} times its text.")
        os.chdir(LIBRARY)


if __name__ == "__main__":
    main()
