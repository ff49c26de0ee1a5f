"""The size of the tool definitions, and the time and disk that indexing and searching 10 MB take.

The text is the source of this Python's standard library.
"""

import sysconfig
import time
from pathlib import Path
from statistics import median

from mcp_servers import for_each_server, options

SIZE = 10_000_000
ROUNDS = 5
QUERIES = {
    "common words": ["self return", "import name", "value none"],
    "a question": ["how is a socket timeout set", "read a member of a zip archive", "parse a date header"],
    "no match": ["qzvxkwjj", "jjxqwzkv", "vkqqzxwj"],
}


async def timed(call, tool, **arguments):
    start = time.perf_counter()
    await call(tool, **arguments)
    return (time.perf_counter() - start) * 1000


async def measure(server, _):
    library = Path(sysconfig.get_path("stdlib"))
    files = sorted([*library.glob("*.py"), *library.glob("[a-r]*/*.py"), *library.glob("t[a-k]*/*.py")])
    text = "".join(file.read_text(encoding="utf-8", errors="ignore") for file in files)[:SIZE]
    (file := server.project / "library.py").write_text(text, encoding="utf-8")
    async with server.started() as call:
        listed = await server.client.list_tools()
        size = len(listed.model_dump_json(by_alias=True, exclude_none=True, include={"tools"}).encode())
        print(
            f"{len(listed.tools)} tools, instructions: {size + len(server.client.instructions or '')} bytes"
        )
        await call("ctx_index", content="warm up", source="warm-up")
        print(f"index {len(text) / 1e6:.1f} MB: {await timed(call, 'ctx_index', path=str(file)):.0f} ms")
    on_disk = sum(path.stat().st_size for path in server.home.rglob("*") if path.is_file())
    print(f"on disk: {on_disk / 1e6:.1f} MB")
    times = {kind: [] for kind in QUERIES}
    for kind in [*QUERIES] * ROUNDS:
        async with server.started() as call:  # a new process stays under the peer's limit on searches
            await call("ctx_index", content="warm up", source="warm-up")
            times[kind] += [await timed(call, "ctx_search", queries=[query]) for query in QUERIES[kind]]
    for kind, each in times.items():
        print(f"search, {kind}: {median(each):.1f} ms")


if __name__ == "__main__":
    for_each_server(options(__doc__), measure)
