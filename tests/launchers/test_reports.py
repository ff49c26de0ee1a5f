import subprocess
import sys

from hctx_core.clients import find_client
from hctx_core.index import ledger
from launchers import daemon, messages
from launchers.reports import report_from

TURN = {"session": "a", "model": "m", "status": 200}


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


def last_line():
    client = find_client("claude-code")
    (line,) = messages.closing(client, client.recipe, report_from(None, "launch", sessions=["a"], since=0))
    return line


def test_a_launchs_last_line_counts_models_by_their_prices():
    turn = TURN | {"fold": "ctx://a", "input": 10, "direct_input": 30}
    ledger.record(**turn, cost=1e6, direct_cost=3e6, dollars=1)
    ledger.record(**turn, cost=1.5e6, direct_cost=1e6, dollars=14)
    assert last_line().endswith("an estimated net loss of 29.4% ($5.00).")
    ledger.record(**turn, cost=1e6, direct_cost=5e6)
    assert last_line().endswith("an estimated net saving of 49.5% ($5.00 lost where the price is known).")


def test_fewer_tokens_for_a_higher_bill_are_a_loss_also_with_no_price():
    ledger.record(**TURN, fold="ctx://a", new_fold=True, input=10, direct_input=30, cost=12, direct_cost=10)
    assert (
        last_line() == "1 fold; 10 input tokens instead of an estimated 30; an estimated net loss of 20.0%."
    )


def test_with_no_usage_the_saving_is_not_known():
    ledger.record(**TURN, fold="ctx://a", new_fold=True)
    assert last_line() == "1 fold; the provider reported no usage, so the saving is not known."
