"""Real clients on Windows' Node, started through their .cmd files. They run only in Wine's closed network."""

import json
import os
import re

import pytest

from hctx_cli.simulator.provider import Call, Reply
from hctx_core import home
from hctx_core.index.database import open_index
from hctx_core.index.ledger import Request
from tests.clients.bench import TASK, Bench, episodes, note
from tests.clients.drivers import CODEBUDDY, QWEN, Driver
from tests.clients.test_hooks import missing_lines, only_session, results
from tests.hctx_hooks.samples import pytest_output
from tests.internet import small_internet

pytestmark = pytest.mark.skipif("HCTX_TEST_WINE" not in os.environ, reason="needs scripts/test --windows")


@pytest.fixture
def bench(tmp_path, hctx, free_port):
    hctx("config", "set", "compression.port", free_port)
    with small_internet(tmp_path) as internet:
        bench = Bench(internet, tmp_path / "项目 one", hctx)
        (bench.project / "run.txt").write_text(pytest_output(failing=False), "utf-8")
        (bench.project / "suite.py").write_text("print(open('run.txt').read())")
        yield bench
    hctx("stop", "--force")


def run_and_recall(bench, driver, shell_tool):
    yield Reply(calls=(Call(shell_tool, {"command": "python suite.py"}),))
    if found := re.search(r"ctx://\w+", bench.prompt.of_kind("result")[-1].text):
        call = driver.recall(found[0])
        yield Reply(calls=(call,))
        yield Reply(calls=(Call(call.name, call.arguments | {"page": 2}),))  # 25 KB is two pages


def test_qwen_code_through_two_folds_and_a_recall(bench):
    bench.hctx("config", "set", "models.qwen3-coder-plus.window", 64_000)  # for fewer steps

    recalled = []

    def task():
        yield from bench.read_notes(QWEN, until=lambda: len(episodes(bench.prompt)) >= 2)
        if listed := re.search(r"read \S*note(\d+)\.txt (ctx://\w+)", bench.prompt.text):
            recalled.extend(note(int(listed[1])))
            yield Reply(calls=(QWEN.recall(listed[2]),))

    result = bench.run(QWEN, task())
    assert recalled[50] not in bench.turns[-2].text
    assert [line for line in recalled if line not in results(bench)[-1]] == []
    assert TASK in bench.turns[-1].text
    assert re.search(r"hctx: [23] folds; ", result.stderr)
    open_index()
    assert {row.project for row in Request.select()} == {home.project_of(str(bench.project).upper())}


@pytest.mark.parametrize(
    ("driver", "shell_tool", "allowing"),
    [(QWEN, "run_shell_command", ["--yolo"]), (CODEBUDDY, "PowerShell", ["--allowedTools", "PowerShell"])],
    ids=["qwen", "codebuddy"],
)
def test_big_output_is_shrunk_and_comes_back_whole(bench, driver, shell_tool, allowing):
    bench.run(driver, run_and_recall(bench, driver, shell_tool), *driver.arguments, TASK, *allowing)
    assert "500 passed" in results(bench)[0]
    assert len(results(bench)[0]) < 5000
    assert missing_lines(bench, failing=False) == []
    assert only_session("event")


def test_qoder_starts_and_asks_for_a_login(bench):
    result = bench.run(Driver("qoder", "", ("-p",), (), {}, read=None), iter(()), check=False)
    assert (result.returncode, "Not logged in" in result.stdout + result.stderr) == (1, True), result
    assert result.stderr.startswith("hctx: Qoder signs the requests of its subscription models")


# In Node 22 on Windows, fs.cpSync crashes on a folder with a Chinese path, and Qoder CN copies one as it
# starts. With a filter, Node copies by other code.
SAFE_COPY = """
const fs = require("fs"), copy = fs.cpSync;
fs.cpSync = (from, to, options) => copy(from, to, { filter: () => true, ...options });
require("module").syncBuiltinESMExports();
"""


def test_the_chinese_qoder_connects_to_our_server_and_asks_for_a_login(bench, tmp_path):
    (patch := tmp_path / "copy.cjs").write_text(SAFE_COPY)
    variables = {"NODE_OPTIONS": f"{os.environ['NODE_OPTIONS']} --import={patch.as_uri()}"}
    driver = Driver("qoder-cn", "", ("--output-format", "stream-json", "-p"), (), variables, read=None)
    result = bench.run(driver, iter(()), check=False)
    assert (result.returncode, "Not logged in" in result.stdout) == (1, True), result
    events = map(json.loads, result.stdout.splitlines())
    started = next(event for event in events if event.get("subtype") == "init")
    assert {"name": "hypercontext", "status": "connected"} in started["mcp_servers"]
