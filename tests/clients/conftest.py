"""These tests run third-party programs, so they exist only inside `scripts/test --clients`."""

import os
from pathlib import Path

import pytest

from tests.clients.bench import Bench
from tests.internet import small_internet

if "HCTX_TEST_CLIENTS" not in os.environ:
    collect_ignore_glob = ["test_*.py"]


@pytest.fixture
def bench(tmp_path, hctx, free_port):
    assert not Path("/proc/net/route").read_text().splitlines()[1:], "this network is not isolated"
    hctx("config", "set", "compression.port", free_port)
    with small_internet(tmp_path) as internet:
        yield Bench(internet, tmp_path / "项目 one", hctx)
    hctx("stop", "--force")
