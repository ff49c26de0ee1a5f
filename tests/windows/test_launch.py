"""`hctx launch` with batch files for clients, and with Ctrl+C in a console."""

import json
import os
import subprocess
import sys
import time

import pytest

from hctx_core import home
from launchers import daemon

HCTX = [sys.executable, "-P", "-m", "hctx_cli"]
AWKWARD = ['fix "a" & echo no > ran', "%PATH% ^ ! | (x)", "中文 ✓", "*", "~", "ends in \\", "", "two\nlines"]
ECHO = "import json, sys; print(json.dumps(sys.argv[1:])); sys.exit(7)"


@pytest.fixture(autouse=True)
def _programs(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)


def install_npm_client(folder, name, code):
    (folder / "cli.js").write_text(code)
    (folder / f"{name}.cmd").write_text('@SET dp0=%~dp0\n@SET "_prog=node"\n@"%_prog%"  "%dp0%\\cli.js" %*\n')


def install_batch_file(folder, name, code):
    """One that starts a program in another folder, as Scoop's do."""
    (folder / f"{name}.py").write_text(code, "utf-8")
    (folder / f"{name}.cmd").write_text(f'@"{sys.executable}" "%~dp0{name}.py" %*\n', "oem")


@pytest.mark.shared_proxy
def test_an_npm_shim_gets_every_argument_as_it_is(hctx, tmp_path, proxy):
    install_npm_client(
        tmp_path, "agent", "console.log(JSON.stringify(process.argv.slice(2))); process.exit(7)"
    )
    result = hctx("launch", "--", "agent", *AWKWARD)
    assert (result.returncode, json.loads(result.stdout)) == (7, AWKWARD), result.stderr
    assert not (tmp_path / "ran").exists()


@pytest.mark.shared_proxy
def test_another_batch_file_gets_plain_arguments_and_no_commands(hctx, tmp_path, proxy):
    install_batch_file(tmp_path, "agent", ECHO)
    result = hctx("launch", "--", "agent", "-p", "修复 测试")
    assert (result.returncode, json.loads(result.stdout)) == (7, ["-p", "修复 测试"]), result.stderr
    refused = hctx("launch", "--", "agent", AWKWARD[0])
    assert (refused.returncode, "is a batch file" in refused.stderr) == (1, True)
    assert not (tmp_path / "ran").exists()


@pytest.mark.shared_proxy
def test_an_exit_code_of_32_bits_is_passed_on(hctx, proxy):
    ended_by_ctrl_c = 0xC000013A
    code = f"import ctypes; ctypes.windll.kernel32.ExitProcess({ended_by_ctrl_c})"
    assert hctx("launch", "--", sys.executable, "-c", code).returncode == ended_by_ctrl_c


def test_the_start_script_runs_from_cmd(hctx, tmp_path):
    install_batch_file(tmp_path, "qwen", ECHO)
    assert hctx("setup", "qwen-code").returncode == 0
    script = home.bin_folder() / "qwen-code.cmd"
    if "HCTX_TEST_WINE" in os.environ:  # its cmd keeps reading in the system's code page after chcp
        script.write_text(script.read_text("utf-8"), "oem")
    line = f'"{script}" --version "修复 测试"'
    result = subprocess.run(line, shell=True, capture_output=True, timeout=120)
    assert (result.returncode, json.loads(result.stdout)) == (7, ["--version", "修复 测试"]), result.stderr


# It presses Ctrl+C in its console, which it shares with the launch.
INTERRUPTED = """
import ctypes, signal, sys, time
pressed = []
signal.signal(signal.SIGINT, lambda *_: pressed.append(1))
ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
ctypes.windll.kernel32.GenerateConsoleCtrlEvent(signal.CTRL_C_EVENT, 0)
deadline = time.monotonic() + 30
while not pressed and time.monotonic() < deadline:
    time.sleep(0.05)
time.sleep(1)
print(len(pressed))
sys.exit(5)
"""


def test_ctrl_c_reaches_the_client_once_and_ends_neither_the_launch_nor_the_proxy(hctx, free_port):
    hctx("config", "set", "compression.port", free_port)  # the launch starts the proxy, in that same console
    arguments = ["launch", "--", sys.executable, "-c", INTERRUPTED]
    result = hctx(*arguments, creationflags=subprocess.CREATE_NO_WINDOW)
    assert (result.returncode, result.stdout) == (5, "1\n"), result.stderr
    assert "Nothing was saved" in result.stderr
    assert hctx("stop").stdout == "Stopped.\n"


def test_a_proxy_that_is_killed_under_a_client_comes_back(proxy):
    client = [sys.executable, "-c", "print(flush=True); input()"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*HCTX, "launch", "--", *client], **pipes) as launch:
        launch.stdout.readline()
        (first := daemon.find_proxy()).process.kill()
        deadline = time.monotonic() + 90
        while not ((second := daemon.find_proxy()) and second.record != first.record and second.health()):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        launch.communicate(b"\n", timeout=60)
    assert (launch.returncode, second.record.url) == (0, first.record.url)
