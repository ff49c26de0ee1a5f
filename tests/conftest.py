import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.machine import Machine

_MOVES_A_CLIENT = re.compile(
    r"XDG_CONFIG_HOME|GOOSE_PATH_ROOT|\w+_(CONFIG|STATE)_DIR"
    r"|(CODEX|COPILOT|DSH|GEMINI_CLI|HERMES|JCODE|KIMI_CODE|QWEN|TRAE)_HOME"
)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test gets its own user folder, and our home inside it."""
    user = tmp_path_factory.mktemp("user")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(user))
    monkeypatch.setenv("HYPERCONTEXT_HOME", str(user / ".hypercontext"))
    for name in ("APPDATA", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(user / name))
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name == "HYPERCONTEXT_TOKEN" or _MOVES_A_CLIENT.fullmatch(name):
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


@pytest.fixture
def machine(tmp_path, monkeypatch, free_port):
    """No client and no service manager is on its PATH until a test puts one there."""
    monkeypatch.setenv("PATH", str(tmp_path))
    (project := Path.home() / "project").mkdir()
    monkeypatch.chdir(project)
    machine = Machine(tmp_path)
    machine.hctx("config", "set", "compression.port", free_port)
    yield machine
    machine.hctx("stop")
