"""How long a server takes to start, index, search and run code, and the size of its tool definitions.

The text is the source of this Python's standard library. The servers take turns, so that a busy machine slows
them alike. Times are medians, as the mcp package's client sees them.
"""

import asyncio
import sysconfig
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from mcp_servers import Server, options

SIZES = {"100 KB": 100_000, "10 MB": 10_000_000}
ROUNDS = 5
THINKING_SECONDS = 1  # after each command, as a quick model would take
QUERIES = {
    "common words": ["self return", "import name", "value none"],
    "a question": ["how is a socket timeout set", "read a member of a zip archive", "parse a date header"],
    "no match": ["qzvxkwjj", "jjxqwzkv", "vkqqzxwj"],
}
# For each kind of run, the bytes that it prints and its intent.
RUNS = {
    "prints a line": (60, ""),
    "prints 20 KB": (20_000, ""),
    "prints 20 KB, with an intent": (20_000, "default value"),
    "prints 1 MB": (1_000_000, ""),
}


def library_text(size):
    """Whole files from all over the library, so that a small text is as varied as a big one."""
    library = Path(sysconfig.get_path("stdlib"))
    files = sorted([*library.glob("*.py"), *library.glob("[a-r]*/*.py"), *library.glob("t[a-k]*/*.py")])
    spread = [file for first in range(50) for file in files[first::50]]
    return "".join(file.read_text(encoding="utf-8", errors="ignore") for file in spread)[:size]


def since(start):
    return (time.perf_counter() - start) * 1000


async def timed(call, tool, **arguments):
    start = time.perf_counter()
    await call(tool, **arguments)
    return since(start)


async def index(server, label, text):
    """In a new home. Yields each figure with its name."""
    (file := server.project / "library.py").write_text(text, encoding="utf-8")
    start = time.perf_counter()
    async with server.started() as call:
        listed = await server.client.list_tools()
        yield "the very first start, until the tools are listed (ms)", since(start)
        tools = listed.model_dump_json(by_alias=True, exclude_none=True, include={"tools"})
        yield "tools and instructions (bytes)", len((tools + (server.client.instructions or "")).encode())
        await call("ctx_index", content="warm up", source="warm-up")
        await call("ctx_search", queries=["warm"])
        start = time.perf_counter()
        await call("ctx_index", path=str(file))
        yield f"index {label}, until it is answered (ms)", since(start)
        await call("ctx_search", queries=[QUERIES["no match"][0]])  # we index after the answer, so this waits
        yield f"index {label}, until an immediate search is answered (ms)", since(start)
    on_disk = sum(path.stat().st_size for path in server.home.rglob("*") if path.is_file())
    yield f"on disk, {label} (MB)", on_disk / 1e6


async def search(server, label, kind):
    """In a new process, which stays under the peer's limit on searches."""
    start = time.perf_counter()
    async with server.started() as call:
        await server.client.list_tools()
        yield "a later start, until the tools are listed (ms)", since(start)
        await call("ctx_index", content="warm up", source="warm-up")
        yield "a later start, until a first call is answered (ms)", since(start)
        for query in QUERIES[kind]:
            yield f"search in {label}, {kind} (ms)", await timed(call, "ctx_search", queries=[query])


async def run(server, kind, text):
    """Each output is new to the server. The first call only warms it up."""
    size, intent = RUNS[kind]
    arguments = {"language": "shell", "code": "cat output"} | ({"intent": intent} if intent else {})
    async with server.started() as call:
        for turn in range(3):
            (server.project / "output").write_text(text[turn * size :][:size], encoding="utf-8")
            start = time.perf_counter()
            answer = await call("ctx_execute", **arguments)
            if turn:
                yield f"a command that {kind} (ms)", since(start)
                yield f"a command that {kind}, its answer (bytes)", len(answer.encode())
            await asyncio.sleep(THINKING_SECONDS)
        if kind == "prints 1 MB":  # both servers store this one
            query = QUERIES["a question"][0]
            yield "a search after three of those (ms)", await timed(call, "ctx_search", queries=[query])


def show_medians(name, by_server):
    medians = {who: median(each) for who, each in by_server.items()}
    cells = [f"{who} {figure:,.1f}" for who, figure in medians.items()]
    if "peer" in medians:
        cells.append(f"ratio {medians['hctx'] / medians['peer']:.2f}")
    print(f"{name}: {'; '.join(cells)}")


async def measure(commands):
    figures = defaultdict(lambda: defaultdict(list))

    async def in_turns(servers, task, *arguments):
        for who, server in servers.items():
            async for name, figure in task(server, *arguments):
                figures[name][who].append(figure)

    for label, size in SIZES.items():
        text = library_text(size)
        for _ in range(ROUNDS):
            with tempfile.TemporaryDirectory() as root:
                servers = {who: Server(command, Path(root, who)) for who, command in commands.items()}
                await in_turns(servers, index, label, text)
                for kind in QUERIES:
                    await in_turns(servers, search, label, kind)
    for kind, (size, _) in RUNS.items():
        text = library_text(3 * size)
        for _ in range(ROUNDS):
            with tempfile.TemporaryDirectory() as root:
                servers = {who: Server(command, Path(root, who)) for who, command in commands.items()}
                await in_turns(servers, run, kind, text)
    for name, by_server in figures.items():
        show_medians(name, by_server)


if __name__ == "__main__":
    asyncio.run(measure(options(__doc__).servers))
