"""A client's own name, typed in real shells. Those that are not installed are skipped."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import hctx_core
from hctx_cli.doctor.clients import client_files
from hctx_core.clients import find_client
from hctx_core.config import load_config
from launchers.setup import autorun

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in client is a script")

SHELLS = {name: shutil.which(name) for name in ("bash", "zsh", "fish", "pwsh")}
TELLS = """
import json, os, sys
print(json.dumps(["HYPERCONTEXT_LAUNCH" in os.environ, sys.argv[-1], sys.stdin.read()]))
sys.exit(3)
"""


@pytest.fixture
def home(home, monkeypatch):
    monkeypatch.setenv("HYPERCONTEXT_HOME", str(odd := home.with_name("it's 我的 $home")))
    monkeypatch.delenv("HYPERCONTEXT_LAUNCH", raising=False)
    monkeypatch.setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
    return odd


def told(*command):
    result = subprocess.run(command, input="", capture_output=True, text=True, timeout=120, check=False)
    assert result.returncode == 3, result.stdout + result.stderr
    return json.loads(result.stdout.splitlines()[-1])


def typed_in(shell):
    line = "echo piped | claude 'a $b & 中文'"
    if shell == "pwsh":
        return told(SHELLS[shell], "-Command", f"{line}; exit $LASTEXITCODE")
    return told(SHELLS[shell], "-i", "-c", line)


@pytest.mark.parametrize("shell", SHELLS)
def test_its_name_launches_it_and_still_starts_it_once_we_are_gone(machine, monkeypatch, tmp_path, shell):
    if not SHELLS[shell]:
        pytest.skip(f"{shell} is not installed")
    monkeypatch.setenv("SHELL", SHELLS[shell])
    (machine.programs / shell).symlink_to(SHELLS[shell])
    monkeypatch.setenv("PATH", f"{machine.programs}{os.pathsep}{os.defpath}")
    machine.install("claude", TELLS)
    (package := tmp_path / "包 '$one'.py").touch()
    monkeypatch.setattr(hctx_core, "__file__", str(package))
    assert "`claude` has its history folded" in machine.hctx("setup", "claude-code", "--shim")
    assert typed_in(shell) == [True, "a $b & 中文", "piped\n"]
    package.unlink()
    assert typed_in(shell) == [False, "a $b & 中文", "piped\n"]


def test_the_shim_works_in_a_file_that_was_saved_with_windows_line_ends(machine):
    machine.install("claude", TELLS)
    file = machine.write(".bashrc", saved := b"# mine\r\nexport EDITOR=vi\r\n")
    machine.hctx("setup", "claude-code", "--shim")
    assert typed_in("bash")[0]
    machine.hctx("setup", "claude-code", "--undo")
    assert file.read_bytes() == saved


def test_the_client_starts_with_a_faulty_config_and_without_our_home(machine, home):
    machine.install("claude", TELLS)
    machine.write(".bashrc", "alias claude='claude --verbose'\n")
    machine.write(".bash_profile", "")
    machine.hctx("setup", "claude-code", "--shim")
    (home / "config.json").write_text("{broken")
    assert typed_in("bash")[:2] == [False, "a $b & 中文"]
    shutil.rmtree(home)
    assert typed_in("bash")[:2] == [False, "a $b & 中文"]


@pytest.mark.parametrize(
    ("name", "content", "is_changed"),
    [
        (".profile", None, True),
        (".profile", "# . ~/.bashrc\n. ~/.bashrc.local\n", True),
        (".bash_profile", "export A=1\n", True),
        (".profile", '[ -n "$BASH_VERSION" ] && . "$HOME/.bashrc"\n', False),
    ],
)
def test_a_bash_login_shell_has_the_shim_but_scripts_do_not(machine, name, content, is_changed):
    machine.install("claude", TELLS)
    machine.write(".bashrc", "case $- in *i*) ;; *) return ;; esac\n")
    machine.write(".bashrc.local", "")
    if content:
        machine.write(name, content)
    before = machine.users_files()
    assert (name in machine.hctx("setup", "claude-code", "--shim")) == is_changed
    # As a login shell would, but without this machine's /etc/profile, which resets PATH.
    line = f". ~/{name}; claude go"
    assert told(SHELLS["bash"], "--rcfile", os.devnull, "-i", "-c", line)[0] is True
    assert told(SHELLS["bash"], "-c", line)[0] is False
    assert told("/bin/sh", "-c", line)[0] is False
    machine.hctx("setup", "claude-code", "--undo")
    assert machine.users_files() == before


def test_doctor_sees_that_a_login_shell_no_longer_gets_the_shim(machine):
    machine.write(".bashrc", "")
    machine.write(".profile", ". ~/.bashrc\n")
    machine.hctx("setup", "claude-code", "--shim")

    def findings():
        return [each.detail for each in client_files(find_client("claude-code"), load_config())]

    assert findings() == ["shim"]
    hiding = machine.write(".bash_profile", "export A=1\n")
    assert findings() == [f"a shell that starts from {hiding} has no shim"]
    machine.hctx("setup", "claude-code", "--shim")
    assert findings() == ["shim"]
    hiding.write_text(f". ~/.bashrc\n{hiding.read_text()}")
    assert findings() == ["shim"]


def test_a_function_of_the_users_own_stands(machine):
    machine.install("claude", TELLS)
    machine.write(".bashrc", 'claude() { command claude "$@" mine; }\n')
    machine.hctx("setup", "claude-code", "--shim")
    assert typed_in("bash")[:2] == [False, "mine"]


def test_undo_gives_back_every_byte_and_keeps_later_edits(machine):
    zshrc = machine.write(".zshrc", "# 我的\nexport A=1".encode("gbk"))
    machine.write(".config/fish/config.fish", "")
    before = machine.users_files()
    machine.hctx("setup", "claude-code", "codex", "--shim")
    assert "Changed" not in machine.hctx("setup", "claude-code", "codex", "--shim")
    machine.hctx("setup", "claude-code", "--undo")
    assert (b"claude" in zshrc.read_bytes(), b"function codex" in zshrc.read_bytes()) == (False, True)
    machine.hctx("setup", "codex", "--undo")
    assert machine.users_files() == before
    machine.hctx("setup", "codex", "--shim")
    zshrc.write_bytes(zshrc.read_bytes() + b"export B=2\n")
    machine.hctx("setup", "codex", "--undo")
    assert zshrc.read_bytes() == before[zshrc] + b"\nexport B=2\n"


@pytest.mark.parametrize("own", ["", "chcp 65001", 'if exist "C:\\conda.bat" "C:\\conda.bat"'])
def test_cmds_autorun_is_given_back_as_it_was(own):
    file = Path("C:/Users/我/shims.bat")
    added = autorun.changed(own, file, is_wanted=True)
    assert own in added
    assert f'call "{file}"' in added
    assert autorun.changed(added, file, is_wanted=True) == added
    assert autorun.changed(added, file, is_wanted=False) == own


@pytest.mark.skipif(sys.platform != "linux", reason="the paths are Linux's")
def test_an_editors_extension_is_routed_unless_it_has_a_wrapper(machine):
    assert "No editor was found" in machine.hctx("setup", "claude-code", "--editor", code=1)
    machine.install("claude", TELLS)
    for editor in (".vscode", ".cursor"):
        machine.write(f"{editor}/extensions/anthropic.claude-code-2.1.0/package.json", "{}")
    settings = machine.write(".config/Code/User/settings.json", '{"editor.fontSize": 14}')
    own = machine.write(".config/Cursor/User/settings.json", '{"claudeCode.claudeProcessWrapper": "/mine"}')
    before = machine.users_files()
    assert f"stays in {own}" in machine.hctx("setup", "claude-code", "--editor")
    wrapper = json.loads(settings.read_bytes())["claudeCode.claudeProcessWrapper"]
    assert told(wrapper, machine.programs / "claude", "--verbose") == [True, "--verbose", ""]
    machine.hctx("setup", "claude-code", "--undo")
    assert machine.users_files() == before
