import json
import subprocess
import sys
from pathlib import Path

import pytest

from hctx_core.clients import CLIENTS, find_client
from hctx_core.hooks.dialects import DIALECTS
from hctx_core.hooks.entries import hook_files
from launchers.setup.journal import read_journal
from launchers.setup.wanted import opened
from tests.machine import sample

SAVED_AS = {
    "bom-crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "gbk": lambda text: text.encode("gbk"),
}
BY_SUFFIX = {".toml": "config.toml", ".yaml": "config.yaml", ".yml": "cordis.patch.yml", ".md": "rules.md"}
TAKING_CHANGES = [client for client in CLIENTS if client.setup.server]
each_client = pytest.mark.parametrize("client", TAKING_CHANGES, ids=lambda client: client.id)


def options(client):
    return ["setup", client.id, "--apply", *["--hooks"] * (client.id in DIALECTS)]


def give_samples(machine, client, saved_as, for_json="settings.json"):
    files = [client.setup.server_file()]
    files += [file.path for file in hook_files(client.id) if isinstance(file.content, dict)]
    files += [client.setup.folder.file(client.setup.rules)] * bool(client.setup.rules)
    for file in files:
        name = BY_SUFFIX.get(file.suffix or ".md", for_json)
        text = sample(name).replace('"hooks": {', '"other": {') if client.id == "kiro" else sample(name)
        machine.write(file, SAVED_AS[saved_as](text))
    return list(dict.fromkeys(files))


def test_the_catalogue_has_34_clients(machine):
    machine.install("kimi")
    machine.write(".workbuddy/models.json", "[]")
    rows = json.loads(machine.hctx("clients", "--json"))
    assert len({row["id"] for row in rows}) == 34
    assert [row["id"] for row in rows if row["installed"]] == ["kimi", "workbuddy-cn"]
    assert set(DIALECTS) <= {row["id"] for row in rows}


@each_client
def test_on_a_new_machine_undo_leaves_nothing(machine, client):
    before = machine.users_files()
    machine.hctx(*options(client))
    assert "hctx_cli" in str(opened(client.setup.server_file()).tree)
    machine.hctx("setup", client.id, "--undo")
    assert machine.users_files() == before


@each_client
@pytest.mark.parametrize("saved_as", SAVED_AS)
def test_twice_is_once_and_undo_gives_back_every_byte(machine, client, saved_as):
    give_samples(machine, client, saved_as)
    before = machine.users_files()
    machine.hctx(*options(client))
    once = machine.users_files()
    machine.hctx(*options(client))
    assert before != once == machine.users_files()
    machine.hctx("setup", client.id, "--undo")
    assert machine.users_files() == before


@each_client
@pytest.mark.parametrize("for_json", ["settings.json", "settings.jsonc"])
def test_undo_keeps_what_the_user_changed_since(machine, client, for_json):
    def edit_all():
        for file in files:
            file.write_bytes(file.read_bytes().replace("的".encode(), "之".encode(), 1))

    files = give_samples(machine, client, "bom-crlf", for_json)
    edit_all()
    wanted = machine.users_files()
    give_samples(machine, client, "bom-crlf", for_json)
    machine.hctx(*options(client))
    edit_all()
    machine.hctx("setup", client.id, "--undo")
    assert machine.users_files() == wanted


def test_undo_after_the_client_has_rewritten_the_file(machine):
    file = machine.write(".claude/settings.json", sample("settings.json"))
    machine.hctx("setup", "claude-code", "--hooks")
    settings, mine = json.loads(file.read_bytes()), {"type": "command", "command": "say done"}
    settings["hooks"]["PostToolUse"].reverse()
    settings["hooks"]["PostToolUse"][0]["hooks"][0]["timeout"] = 5
    settings["hooks"]["Stop"][0]["hooks"].append(mine)
    file.write_text(json.dumps(settings, sort_keys=True))
    machine.hctx("setup", "claude-code", "--undo")
    wanted = json.loads(sample("settings.json"))
    wanted["hooks"]["Stop"] = [{"hooks": [mine]}]
    assert json.loads(file.read_bytes()) == wanted


def test_a_version_stays_for_hooks_that_the_user_added(machine):
    machine.hctx("setup", "cursor", "--hooks")
    file = Path.home() / ".cursor/hooks.json"
    file.write_text(file.read_text().replace('"hooks": {', '"hooks": {"mine": [{"command": "x"}],'))
    machine.hctx("setup", "cursor", "--undo")
    assert json.loads(file.read_text()) == {"version": 1, "hooks": {"mine": [{"command": "x"}]}}


def test_two_clients_that_share_a_file_leave_one_by_one(machine):
    file = machine.write(".codebuddy/settings.json", sample("settings.json"))
    machine.hctx("setup", "codebuddy", "workbuddy-cn", "--hooks")
    machine.hctx("setup", "codebuddy", "--undo")
    assert ("workbuddy-cn Stop" in file.read_text("utf-8"), "codebuddy Stop" in file.read_text("utf-8")) == (
        True,
        False,
    )
    machine.hctx("setup", "--all", "--undo")
    assert file.read_text("utf-8") == sample("settings.json")


def test_a_dry_run_shows_a_diff_without_secrets_and_changes_nothing(machine, home):
    machine.write(".qwen/settings.json", '{\n  "apiKey": "made-up-secret"\n}\n')
    before = machine.users_files()
    shown = machine.hctx("setup", "qwen-code", "--apply", "--dry-run")
    assert '+    "hypercontext": {' in shown
    assert "apiKey" in shown
    assert "made-up-secret" not in shown
    assert (machine.users_files(), (home / "bin").exists()) == (before, False)


def test_a_file_that_does_not_parse_stops_its_client_only(machine):
    broken = machine.write(".claude/settings.json", '{\n  "a": 1\n  "b": 2\n}')
    said = machine.hctx("setup", "claude-code", "codex", "--hooks", code=1)
    assert f"{broken}: not valid JSON at line 3" in said
    assert sorted(path.name for path in Path.home().glob(".c*")) == [".claude", ".codex"]
    assert broken.read_text() == '{\n  "a": 1\n  "b": 2\n}'


def test_an_undo_that_meets_a_broken_file_can_be_run_again(machine):
    file = machine.write(".qwen/settings.json", sample("settings.json"))
    machine.hctx("setup", "qwen-code", "--apply")
    applied = file.read_bytes()
    file.write_bytes(applied + b"}")
    assert "not valid JSON" in machine.hctx("setup", "qwen-code", "--undo", code=1)
    file.write_bytes(applied + b"\n")
    machine.hctx("setup", "qwen-code", "--undo")
    assert file.read_text("utf-8") == sample("settings.json") + "\n"


def test_there_is_a_backup(machine, home):
    machine.write(".codex/config.toml", sample("config.toml"))
    machine.hctx("setup", "codex", "--apply")
    assert [file.read_text("utf-8") for file in home.glob("state/backups/*/*")] == [sample("config.toml")]


def test_the_users_status_line_is_replaced_only_with_consent_and_comes_back(machine):
    file = machine.write(".claude/settings.json", '{"statusLine": {"type": "command", "command": "mine"}}')
    before = file.read_text()
    machine.hctx("setup", "claude-code", "--statusline", typed="\n")
    assert file.read_text() == before
    machine.hctx("setup", "claude-code", "--statusline", typed="y\n")
    assert json.loads(file.read_text())["statusLine"]["command"].endswith("statusline")
    file.write_text(file.read_text() + "\n")
    machine.hctx("setup", "claude-code", "--undo")
    assert json.loads(file.read_text()) == json.loads(before)


def test_a_new_installation_replaces_the_old_ones_entries(machine, monkeypatch):
    file = machine.write(".qwen/settings.json", sample("settings.json"))
    with monkeypatch.context() as earlier:
        earlier.setattr(sys, "executable", str(Path.home() / "gone" / "python"))
        machine.hctx("setup", "qwen-code", "--hooks")
    machine.hctx("setup", "qwen-code", "--hooks")
    assert "gone" not in file.read_text("utf-8")
    machine.hctx("setup", "qwen-code", "--undo")
    assert file.read_text("utf-8") == sample("settings.json")


def test_plain_setup_writes_only_under_our_home(machine, home):
    before = machine.users_files()
    said = machine.hctx("setup", "--all")
    assert machine.users_files() == before
    assert len(list(home.glob("state/clients/*/mcp.json"))) == len(list(home.glob("bin/*.cmd"))) == 34
    assert "hypercontext" in opened(home / "state/clients/codex/codex.toml").tree["mcp_servers"]
    assert f"merge mcp.json into {Path.home() / '.workbuddy' / 'mcp.json'}" in said


def test_a_script_remembers_a_home_with_any_name(machine, monkeypatch, free_port):
    home = Path.home() / "我的 50% 'home' $x & (y)"
    monkeypatch.setenv("HYPERCONTEXT_HOME", str(home))
    machine.install(
        "kimi", "import json, os, sys; print(json.dumps([os.environ['HYPERCONTEXT_HOME'], *sys.argv[1:]]))"
    )
    machine.hctx("setup", "kimi")
    monkeypatch.setenv("HYPERCONTEXT_HOME", str(Path.home() / "other"))
    script = home / "bin" / ("kimi.cmd" if sys.platform == "win32" else "kimi.sh")
    printed = subprocess.check_output([script, "--version", "a b"], timeout=60)
    assert json.loads(printed) == [str(home), "--version", "a b"]


def test_alone_it_asks_applies_starts_and_examines(machine):
    for program in ("claude", "qwen", "kimi"):
        machine.install(program)
    machine.write(".zshrc", "")
    said = machine.hctx("setup", typed="9\n1，3\nn\n\n")
    assert ("installed:\nInternational\n   1  Claude Code\nChina\n   2  Kimi Code\n   3  Qwen Code\n") in said
    assert "type numbers from 1 to 3" in said
    rows = json.loads(machine.hctx("clients", "--json"))
    assert {row["id"]: sorted(row["set_up"]) for row in rows if row["set_up"]} == {
        "claude-code": ["server", "shim"],
        "qwen-code": ["server", "shim"],
    }
    assert "went through the proxy" in said


def test_clients_of_one_edition_are_listed_without_its_heading(machine):
    machine.install("claude")
    said = machine.hctx("setup", "--dry-run", "--yes")
    assert said.startswith("These clients are installed:\n   1  Claude Code\nEach gets")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["claud", "--apply"], "the nearest is claude-code"),
        (["aider", "--hooks"], "no hooks for Aider"),
        (["zed", "--plugin"], "no plugin for Zed"),
        (["zed", "--shim"], "For one run: hctx launch zed"),
        (["zcode", "--shim"], "has no command to launch"),
        (["codex", "--plugin"], "Codex is not on PATH"),
        (["qoder", "--apply"], "Name one: qoder-intl, qoder-cn"),
    ],
)
def test_what_cannot_be_done_is_said(machine, arguments, message):
    before = machine.users_files()
    assert message in machine.hctx("setup", *arguments, code=1)
    assert machine.users_files() == before


def test_all_means_the_installed_clients_and_leaves_the_working_directory_alone(machine):
    machine.install("qwen")
    machine.write(find_client("vscode-copilot").setup.folder.file("settings.json"), "{}")
    machine.hctx("setup", "--all", "--hooks")
    assert read_journal().clients() == ["qwen-code", "vscode-copilot"]
    assert (read_journal().clients("hooks"), list(Path.cwd().iterdir())) == (["qwen-code"], [])


def test_approvals_join_the_users_own_and_leave_them_behind(machine):
    file = machine.write(".claude/settings.json", '{"permissions": {"allow": ["Read"]}}')
    machine.hctx("setup", "claude-code", "--apply")
    settings = json.loads(file.read_bytes())
    assert "mcp__hypercontext__ctx_search" in settings["permissions"]["allow"]
    settings["permissions"]["allow"].append("Edit")
    file.write_text(json.dumps(settings))
    machine.hctx("setup", "claude-code", "--undo")
    assert json.loads(file.read_bytes()) == {"permissions": {"allow": ["Read", "Edit"]}}


def test_a_dry_undo_names_the_scripts_that_a_real_one_deletes(machine):
    machine.hctx("setup", "claude-code")
    assert "Would delete its scripts" in machine.hctx("setup", "claude-code", "--undo", "--dry-run")
    assert "Deleted its scripts" in machine.hctx("setup", "claude-code", "--undo")
