"""Setup and undo, and the hooks and the status line run as they were installed."""

import json
import os
import subprocess
import sys
import time
import winreg
from pathlib import Path

import pytest

from hctx_core import home
from hctx_core.hooks import files
from launchers import daemon
from launchers.setup.service import service_for
from tests.hctx_core.hooks.test_commands import run
from tests.windows.test_launch import AWKWARD, install_npm_client

USERS_OWN = '\ufeff{\r\n  "备注": "我的设置"\r\n}\r\n'.encode()


@pytest.mark.parametrize(
    ("client", "folder", "shell"),
    [
        ("claude-code", ".claude", "pwsh"),
        ("qoder-cn", ".qoder-cn", "none"),
        ("qwen-code", ".qwen", "cmd, as Node starts it"),
    ],
)
def test_an_installed_hook_runs_and_undo_gives_back_every_byte(hctx, client, folder, shell):
    file = Path.home() / folder / "settings.json"
    file.parent.mkdir()
    file.write_bytes(USERS_OWN)
    for _ in range(2):
        assert hctx("setup", client, "--apply", "--hooks").returncode == 0
    (group,) = json.loads(file.read_bytes())["hooks"]["UserPromptSubmit"]
    assert run(shell, group["hooks"][0]) == (0, b"")
    assert len(files.listed(files.SPOOL)) == 1
    assert hctx("setup", client, "--undo").returncode == 0
    assert file.read_bytes() == USERS_OWN


def test_the_installed_status_line_runs(hctx):
    hctx("setup", "claude-code", "--statusline")
    command = json.loads((Path.home() / ".claude/settings.json").read_bytes())["statusLine"]["command"]
    given = json.dumps({"model": {"id": "glm-4.7"}}).encode()
    line = subprocess.run(["pwsh", "-c", command], input=given, capture_output=True, timeout=120).stdout
    assert line.decode().startswith("◇ glm-4.7")


def auto_run():
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, r"Software\Microsoft\Command Processor") as key:
        values = (winreg.EnumValue(key, at)[:2] for at in range(winreg.QueryInfoKey(key)[1]))
        return dict(values).get("AutoRun")


@pytest.mark.skipif("HCTX_TEST_WINE" not in os.environ, reason="it would change the user's real registry")
def test_a_shim_launches_the_client_in_powershell_and_is_registered_for_cmd(
    hctx, proxy, tmp_path, monkeypatch
):
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    code = "console.log(JSON.stringify([!!process.env.HYPERCONTEXT_LAUNCH, ...process.argv.slice(2)]))"
    install_npm_client(tmp_path, "qwen", f"{code}; process.exit(7)")
    line = "qwen " + " ".join(f"'{word}'" for word in AWKWARD)
    (script := tmp_path / "typed.ps1").write_text(f"{line}; exit $LASTEXITCODE", "utf-8", newline="")
    before = auto_run()
    try:
        said = hctx("setup", "qwen-code", "--shim").stdout
        profile = Path(next(line for line in said.splitlines() if line.endswith(".ps1")).partition(" ")[2])
        result = subprocess.run(["pwsh", "-File", script], input=b"", capture_output=True, timeout=300)
        assert result.returncode == 7, result
        is_launched, *arguments = json.loads(result.stdout)
        assert (is_launched, [word for word in arguments if word in AWKWARD]) == (True, AWKWARD)
        assert f'call "{home.bin_folder() / "shims.bat"}"' in auto_run()  # Wine has no doskey to go further
    finally:
        hctx("setup", "qwen-code", "--undo")
    assert (auto_run(), profile.exists()) == (before, False)


def test_the_logon_tasks_script_starts_the_proxy_without_a_console(hctx, free_port):
    """The task itself is not registered: Wine's schtasks cannot run one."""
    hctx("config", "set", "compression.port", free_port)
    for path, content in service_for().files.items():
        home.write_private(path, content)
    command = [Path(sys.executable).with_name("pythonw.exe"), "-P", home.bin_folder() / "service.pyw"]
    environment = {name: value for name, value in os.environ.items() if name != "HYPERCONTEXT_HOME"}
    with subprocess.Popen(command, env=environment, creationflags=subprocess.DETACHED_PROCESS) as task:
        try:
            deadline = time.monotonic() + 120
            while not ((proxy := daemon.find_proxy()) and proxy.health()):
                assert (task.poll(), time.monotonic() < deadline) == (None, True)
                time.sleep(0.1)
            assert hctx("stop").stdout == "Stopped.\n"
            assert task.wait(60) == 0
        finally:
            task.kill()
