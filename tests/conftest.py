import os
import socket
import subprocess
import sys

import pytest


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test gets its own user folder, and our home inside it."""
    user = tmp_path_factory.mktemp("user")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(user))
    monkeypatch.setenv("HYPERCONTEXT_HOME", str(user / ".hypercontext"))
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name == "HYPERCONTEXT_TOKEN":
            monkeypatch.delenv(name)
    return user / ".hypercontext"


@pytest.fixture
def hctx():
    """Runs the real command in a process of its own."""

    def run(*arguments, text=True, **options):
        command = [sys.executable, "-P", "-m", "hctx_cli", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=text, timeout=120, check=False, **options)

    return run


@pytest.fixture
def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture
def proxy(hctx, free_port):
    """The real proxy, in a process of its own. Yields its URL."""
    hctx("config", "set", "compression.port", free_port)
    started = hctx("start")
    assert started.returncode == 0, started.stderr
    yield f"http://127.0.0.1:{free_port}"
    hctx("stop")
