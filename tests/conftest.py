import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from hctx_cli.main import main
from hctx_core.config import load_config
from launchers import daemon
from tests.machine import Machine
from tests.ports import unused_port

_MOVES_A_CLIENT = re.compile(
    r"XDG_CONFIG_HOME|ZDOTDIR|GOOSE_PATH_ROOT|\w+_(CONFIG|STATE)_DIR"
    r"|(CODEX|COPILOT|DSH|GEMINI_CLI|HERMES|JCODE|KIMI_CODE|QWEN|TRAE)_HOME"
)


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="also the tests marked long")


def pytest_configure():
    # A shell starts background jobs with Ctrl+C ignored, and the processes under test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--long"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("long")])
        items[:] = [item for item in items if not item.get_closest_marker("long")]


def _move_in(user, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(user))
    monkeypatch.setenv("HYPERCONTEXT_HOME", str(user / ".hypercontext"))
    for name in ("APPDATA", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(user / name))
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name == "HYPERCONTEXT_TOKEN" or _MOVES_A_CLIENT.fullmatch(name):
            monkeypatch.delenv(name)
    return user / ".hypercontext"


@pytest.fixture(autouse=True)
def home(request, tmp_path_factory, monkeypatch):
    """Every test gets its own user folder, and our home inside it, unless it is marked `shared_proxy`."""
    if request.node.get_closest_marker("shared_proxy"):
        return _move_in(request.getfixturevalue("_shared_user"), monkeypatch)
    return _move_in(tmp_path_factory.mktemp("user"), monkeypatch)


@pytest.fixture(scope="session")
def _shared_user(tmp_path_factory):
    user = tmp_path_factory.mktemp("shared")
    yield user
    with pytest.MonkeyPatch.context() as monkeypatch:
        _move_in(user, monkeypatch)
        _stop_proxy()


def _stop_proxy():
    if running := daemon.find_proxy():
        daemon.stop(running, on_waiting=lambda count: None)


@pytest.fixture
def hctx():
    """Runs the real command in a process of its own."""

    def run(*arguments, text=True, **options):
        command = [sys.executable, "-P", "-m", "hctx_cli", *map(str, arguments)]
        encoding = "utf-8" if text else None
        return subprocess.run(
            command, capture_output=True, encoding=encoding, timeout=120, check=False, **options
        )

    return run


@pytest.fixture
def free_port():
    return unused_port()


@pytest.fixture
def proxy(request, free_port):
    """The real proxy, in a process of its own. Yields its URL."""
    if not daemon.find_proxy():
        assert CliRunner().invoke(main, ["config", "set", "compression.port", str(free_port)]).exit_code == 0
    yield daemon.start(load_config())[0].record.url
    if not request.node.get_closest_marker("shared_proxy"):
        _stop_proxy()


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
