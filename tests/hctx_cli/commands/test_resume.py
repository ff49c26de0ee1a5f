from pathlib import Path

import pytest

from hctx_addons.engine import reasons
from hctx_cli.doctor.storage import recent_requests
from hctx_core.config import load_config
from hctx_core.index import ledger
from hctx_core.remedies import RESUME, SWITCH_ON


def test_it_claims_only_what_it_has_brought_about(machine):
    Path("other").mkdir()
    machine.hctx("pause", "--project", "other")
    assert machine.hctx("resume", "--project").endswith(
        f"Still paused: {load_config()['compression.pausedProjects'][0]}\n"
    )
    assert machine.hctx("resume", "--project", "other").startswith("Folding again in ")
    machine.hctx("config", "set", "compression.enabled", "false")
    assert machine.hctx("resume") == f"No longer paused, but folding is off. {SWITCH_ON}\n"


@pytest.mark.parametrize(
    ("stop", "reason", "advice"),
    [
        ("pause", reasons.PAUSED, RESUME),
        ("config set compression.enabled false", reasons.SWITCHED_OFF, SWITCH_ON),
    ],
)
def test_advice_that_was_followed_is_not_given_again(machine, stop, reason, advice):
    def advised():
        warned = any(finding.status == "warning" for finding in recent_requests(load_config()))
        return [advice in machine.hctx("stats"), advice in machine.hctx("status"), warned]

    machine.hctx(*stop.split())
    ledger.record(reason=reason)
    assert advised() == [True] * 3
    machine.hctx(*advice.rpartition(": hctx ")[2].split())
    assert advised() == [False] * 3
    assert reason in machine.hctx("stats")
