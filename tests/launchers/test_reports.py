import subprocess
import sys

from hctx_core.clients import find_client
from hctx_core.index import ledger
from launchers import daemon, messages
from launchers.reports import report_from


def test_the_proxy_and_the_index_give_the_same_figures(proxy):
    ledger.record(session="a", model="m", input=7, cost=1.5, dollars=3, reason="signed")
    running = daemon.find_proxy()
    assert running.ask("POST", "report", {"name": "status"})["report"] == report_from(None, "status")
    asked = {"sessions": ["a"], "since": 0}
    assert report_from(running, "launch", **asked) == report_from(None, "launch", **asked)


def test_a_status_and_a_launch_leave_the_slow_libraries_to_the_proxy(proxy):
    for words in (["status"], ["launch", "--", sys.executable, "-c", ""]):
        command = [sys.executable, "-X", "importtime", "-P", "-m", "hctx_cli", *words]
        said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        imported = {line.rpartition("|")[2].strip() for line in said.splitlines()}
        assert "click" in imported
        assert not imported & {"peewee", "cryptography", "mitmproxy"}


def test_a_launchs_last_line_counts_models_by_their_prices():
    turn = {"session": "a", "model": "m", "status": 200, "fold": "ctx://a"}
    ledger.record(**turn, cost=1e6, direct_cost=3e6, dollars=1)
    ledger.record(**turn, cost=1.5e6, direct_cost=1e6, dollars=14)
    client = find_client("claude-code")
    (line,) = messages.closing(client, client.recipe, report_from(None, "launch", sessions=["a"], since=0))
    assert line.endswith("an estimated net loss of $5.00 (29%).")
