"""How many bytes reach the context for real tool output, and whether the asked-for fact is among them.

Each case is one call, or a fetch and one search. No case is given code that picks the answer out itself.
"""

import functools
import shlex
import subprocess
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from mcp_servers import fetch_corpus, for_each_server, options

PYTHON = shlex.quote(sys.executable)
RUFF = shlex.quote(str(Path(sys.executable).with_name("ruff")))
# Python's own tests, with one function broken on purpose.
TESTS = (
    f'{PYTHON} -c "import keyword, unittest; keyword.softkwlist.reverse(); unittest.main(None)" '
    "-v test.test_argparse test.test_keyword test.test_json test.test_shutil 2>&1"
)
IMPORTS = f"{PYTHON} -I -vv -c 'import asyncio, sqlite3, http.server, decimal' 2>&1"

# Name, command, intent, and text that the answer must hold.
COMMANDS = [
    ("test run, no intent", TESTS, "", "test_softkeywords_are_sorted"),
    ("test run", TESTS, "why is the full filesystem test skipped", "macOS only"),
    ("log", IMPORTS, "where is the _sqlite3 extension loaded from", "'_sqlite3' loaded from"),
    ("JSON", f"{RUFF} rule --all --output-format json", "code of the rule unused-import", "F401"),
    ("grep hits", "grep -rn 'def ' python", "function that reads one character", "getchar"),
    ("manual", "cat ali-oss/package/README.md", "default refresh interval of the STS token", "300000ms"),
    ("source", "cat python/click/*.py", "message when the user aborts", "Aborted!"),
]
# Module whose HTML reference is fetched, query, and text that the answer must hold.
PAGES = [
    ("_pydecimal", "round to the nearest integer without signaling inexact", "without raising inexact"),
    ("argparse", "parse only the known arguments", "parse_known_args"),
]


class QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


async def measure(server, chosen):
    corpus, rows = fetch_corpus(chosen.corpus), []
    async with server.started() as call:
        for name, command, intent, fact in COMMANDS:
            code = f"cd {shlex.quote(str(corpus))}; {command}"
            raw = subprocess.run(["bash", "-c", code], capture_output=True, stdin=subprocess.DEVNULL).stdout
            answer = await call(
                "ctx_execute", language="shell", code=code, **({"intent": intent} if intent else {})
            )
            rows.append((name, raw, answer, fact))
        files = functools.partial(QuietFiles, directory=server.project)
        with ThreadingHTTPServer(("127.0.0.1", 0), files) as site:
            threading.Thread(target=site.serve_forever, daemon=True).start()
            for module, query, fact in PAGES:
                write_page = [sys.executable, "-m", "pydoc", "-w", module]
                subprocess.run(write_page, cwd=server.project, check=True, capture_output=True)
                url = f"http://127.0.0.1:{site.server_port}/{module}.html"
                answer = await call("ctx_fetch_and_index", url=url, source=f"page {module}")
                answer += await call("ctx_search", queries=[query], source=f"page {module}")
                rows.append(
                    (f"page ({module})", (server.project / f"{module}.html").read_bytes(), answer, fact)
                )
            site.shutdown()
    for name, raw, answer, fact in rows:
        if fact.encode() not in raw.replace(b"&nbsp;", b" "):
            raise SystemExit(f"{name}: the output does not hold {fact!r}")
        size = len(answer.encode())
        verdict = "found" if fact in answer else "MISSED"
        print(f"{name:22} {len(raw):9} -> {size:6} bytes  {1 - size / len(raw):6.1%} fewer  {verdict}")
        if chosen.verbose and fact not in answer:
            print(answer[:3000])
    before, after = sum(len(row[1]) for row in rows), sum(len(row[2].encode()) for row in rows)
    found = sum(fact in answer for _, _, answer, fact in rows)
    print(
        f"{'all':22} {before:9} -> {after:6} bytes  {1 - after / before:6.1%} fewer  {found} of {len(rows)}"
    )


if __name__ == "__main__":
    for_each_server(options(__doc__), measure)
