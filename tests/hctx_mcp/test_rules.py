import json
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from hctx_core.rules import claude_style
from hctx_core.rules.confinement import seatbelt_profile
from hctx_core.rules.hosts import policy_of
from hctx_core.rules.policy import Refused

pytestmark = pytest.mark.anyio

DENY = ["Bash(dispatchy now:*)", "Bash(zorch *)", "Read(./.env)", "Read(./secrets/**)", "Read(~/.keys/**)"]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return path


@pytest.fixture
def guarded(project):
    write(project / ".claude/settings.json", {"permissions": {"deny": DENY, "ask": ["Bash(publishy *)"]}})
    for file in (project / ".env", project / "secrets/a.txt", Path.home() / ".keys/id"):
        write(file, "classified")
    write(project / "notes.txt", "public")


@pytest.mark.parametrize(
    "code",
    [
        "dispatchy now",
        "true && dispatchy   now --force | cat",
        "echo $(dispatchy now)",
        'echo "`zorch x`"',
        "if true; then X=1 /opt/bin/zorch; fi",
        "dis'patch'y \"now\"",
        "\\zorch x",
        "dispatchy \\\n now",
        "dispatchy >log now",
        "env A=1 timeout 5 dispatchy now",
        "echo x | xargs -n1 zorch",
        "bunx zorch x",
        "poetry run zorch x",
        "find . -exec zorch {} ;",
        "bash -lc 'cd /; zorch x'",
        "eval zorch x",
        "sh <<EOF\nzorch x\nEOF",
        "echo zorch x | sh",
        "name=zorch; $name x",
        "python3 -c \"import os; os.system('zorch x')\"",
        "publishy it",
        "if then (",
        "cat .env",
        "cat <./secrets/../.env",
        "cat .e*",
        "cd secrets && cat a.txt",
        "grep -r x secrets",
        'head "$HOME/.keys/id"',
        "tool --config=~/.keys/id",
    ],
)
async def test_denied_shell_code_does_not_run(agent, project, guarded, code):
    assert (await agent.fails("ctx_execute", language="shell", code=f"touch ran\n{code}")).startswith(
        "Refused"
    )
    assert not (project / "ran").exists()


@pytest.mark.parametrize(
    "code",
    [
        "echo 'dispatchy now'  # zorch x",
        "grep -c zorch notes.txt || true",
        "cat <<EOF\nzorch x\nEOF",
        "echo .env >> .gitignore",
        'for f in *.txt; do cat "$f"; done',
        "command -v zorch || true",
        "zorchr() { true; }; zorchr x",
    ],
)
async def test_innocent_shell_code_runs(agent, guarded, code):
    assert (await agent("ctx_execute", language="shell", code=code)).startswith("[exit 0]")


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("python", "import subprocess; subprocess.run(['dispatchy', 'now'])"),
        ("python", "print(open('.env').read())"),
        ("javascript", "require('child_process').execSync(`cd . && zorch x`)"),
        ("ruby", "`zorch x`"),
        ("rust", 'Command::new("dispatchy").arg("now")'),
    ],
)
async def test_literals_in_other_languages_are_checked(agent, guarded, language, code):
    assert (await agent.fails("ctx_execute", language=language, code=code)).startswith("Refused")


async def test_every_tool_honours_the_rules(agent, project, guarded):
    (project / "link").symlink_to(project / ".env")
    for path in (".env", "link", "secrets/a.txt", "~/.keys/id"):
        assert "Read(" in await agent.fails("ctx_index", path=path)
        assert "Read(" in await agent.fails("ctx_execute_file", path=path, language="shell", code="true")
    assert "2 denied by the client's rules" in await agent("ctx_index", path=".", followSymlinks=True)
    assert await agent("ctx_search", queries=["classified"]) == "No matches."
    assert "[not run: Refused" in await agent.fails(
        "ctx_batch_execute", commands=[{"label": "a", "command": "zorch x"}]
    )


async def test_a_file_that_is_denied_later_is_no_longer_found(agent, project):
    write(project / "notes.txt", "classified")
    await agent("ctx_index", path="notes.txt")
    write(project / ".claude/settings.local.json", {"permissions": {"deny": ["Read(notes.txt)"]}})
    write(project / "notes.txt", "classified, and changed")
    assert await agent("ctx_search", queries=["classified"]) == "No matches."


@pytest.mark.parametrize(
    "content",
    ['{"permissions": {', '{"permissions": {"deny": "Bash"}}', '{"permissions": {"deny": ["Bash(x"]}}'],
)
async def test_unreadable_rules_refuse(agent, content):
    file = write(Path.home() / ".claude/settings.json", content)
    assert f"rules in {file} cannot be read" in await agent.fails(
        "ctx_execute", language="shell", code="true"
    )


async def test_rules_that_cannot_be_opened_refuse(agent):
    (file := Path.home() / ".claude/settings.json").mkdir(parents=True)
    assert f"rules in {file} cannot be read" in await agent.fails(
        "ctx_execute", language="shell", code="true"
    )


@pytest.mark.parametrize("name", ["managed-settings.json", "managed-settings.d/10-team.json"])
def test_an_administrators_rule_counts_as_soon_as_it_is_saved(project, tmp_path, monkeypatch, name):
    monkeypatch.setitem(claude_style._MANAGED_FOLDERS, sys.platform, str(tmp_path / "managed"))
    policy_of("claude-code", project, project).check_read(project / ".env")
    write(tmp_path / "managed" / name, {"permissions": {"deny": ["Read(./.env)"]}})
    with pytest.raises(Refused):
        policy_of("claude-code", project, project).check_read(project / ".env")


@pytest.mark.parametrize(
    ("client", "file", "content"),
    [
        (
            "claude-code",
            ".claude/settings.json",
            '\ufeff{ // 注释\r\n"permissions": {"deny": ["Bash(zorch:*)"]}}',
        ),
        ("codebuddy", ".codebuddy/settings.json", {"permissions": {"deny": ["Bash(zorch:*)"]}}),
        ("qoder-cn", ".qoder-cn/settings.json", {"permissions": {"deny": ["Bash(zorch:*)"]}}),
        ("qwen-code", ".qwen/settings.json", {"tools": {"exclude": ["run_shell_command(zorch)"]}}),
        ("gemini-cli", ".gemini/policies/a.toml", '[[rule]]\ncommandPrefix = "zorch"\ndecision = "deny"'),
        ("codex", ".codex/rules/a.rules", 'prefix_rule(pattern=["zorch", ["x", "y"]], decision="forbidden")'),
        (
            "opencode",
            ".config/opencode/opencode.json",
            {"permission": {"bash": {"*": "deny", "echo *": "allow"}}},
        ),
    ],
)
async def test_each_clients_own_format(connect, client, file, content):
    write(Path.home() / file, content)
    write(Path.home() / ".codex/config.toml", 'sandbox_mode = "danger-full-access"')
    async with connect(client) as agent:
        assert "is not allowed" in await agent.fails("ctx_execute", language="shell", code="zorch x")
        assert await agent("ctx_execute", language="shell", code="echo hi") == "[exit 0]\nhi"


async def test_no_shell_at_all_means_no_code_at_all(agent, project):
    write(project / ".claude/settings.json", {"permissions": {"deny": ["Bash", "Bash(zorch *)"]}})
    assert "running code is not allowed" in await agent.fails("ctx_execute", language="python", code="1")


@pytest.mark.skipif(sys.platform == "darwin", reason="sandbox-exec is always there")
async def test_a_sandbox_that_cannot_be_matched_refuses(connect, monkeypatch):
    monkeypatch.setenv("PATH", "")
    async with connect("codex") as agent:
        assert "OS sandbox is on" in await agent.fails("ctx_execute", language="python", code="1")
        assert "ctx_" not in agent.client.instructions


def can_confine():
    probe = ["bwrap", "--unshare-net", "--ro-bind", "/", "/", "true"]
    return sys.platform == "darwin" or (
        shutil.which("bwrap") and not subprocess.run(probe, check=False).returncode
    )


@pytest.mark.skipif(not can_confine(), reason="bubblewrap is not installed, or cannot run")
async def test_the_os_sandbox_has_the_clients_limits(agent, project, guarded):
    write(project / ".claude/settings.local.json", {"sandbox": {"enabled": True}})
    with socket.create_server(("127.0.0.1", 0)) as listener:
        code = f"""
            grep -r classified . ~ 2>/dev/null
            touch inside ../outside .claude/new 2>/dev/null
            (: >/dev/tcp/127.0.0.1/{listener.getsockname()[1]}) 2>/dev/null && echo connected
            cat notes.txt""".replace("classified", "'classifie[d]'")
        assert await agent("ctx_execute", language="shell", code=code) == "[exit 0]\npublic"
        assert [
            path.name for path in project.parent.rglob("*") if path.name in ("inside", "outside", "new")
        ] == ["inside"]
        write(project / ".claude/settings.local.json", {"sandbox": {"enabled": False}})
        unconfined = await agent("ctx_execute", language="shell", code=code)
    assert "classified" in unconfined
    assert "connected" in unconfined


def test_the_macos_profile_hides_after_it_allows(project, guarded, tmp_path):
    write(project / ".claude/settings.local.json", {"sandbox": {"enabled": True}})
    rules = seatbelt_profile(policy_of("claude-code", project, project).limits, tmp_path).split("\n")
    quoted = [json.dumps(str(path), ensure_ascii=False) for path in (project, project / ".env")]
    allowed = rules.index(f"(allow file-read* file-write* (subpath {quoted[0]}))")
    assert (
        rules.index("(deny network*)")
        < allowed
        < rules.index(f"(deny file-read* file-write* (subpath {quoted[1]}))")
    )


def gemini_rules(*rules):
    return "".join(f"[[rule]]\n{rule}\n" for rule in rules)


SHELL, NO = 'toolName = "run_shell_command"\n', '\ndecision = "deny"'
CODEX_PROFILE = """default_permissions = "mine"
[permissions.base]
extends = ":workspace"
filesystem = { glob_scan_max_depth = 3, "~/.keys" = "deny" }
[permissions.mine]
extends = "base"
filesystem.":workspace_roots" = { private = "deny", "private/open" = "read", "**/*.env" = "deny" }
"""
CODEX_LISTING = """default_permissions = "a"
permissions.a.filesystem = { ":minimal" = "read", ":workspace_roots" = { "." = "write" } }
"""


# A file in the home folder or a variable, its content, and what is then refused and allowed.
@pytest.mark.parametrize(
    ("client", "place", "content", "refused", "allowed"),
    [
        ("codebuddy", ".codebuddy/settings.json", {"permissions": {"deny": ["*"]}}, "$ls|a.txt|@a.test", ""),
        (
            "codebuddy",
            ".codebuddy/settings.json",
            {"permissions": {"deny": ["WebFetch(domain:a.test)", "Bash(git push)"]}},
            "@a.test|@www.a.test|$git push",
            "@aa.test|$git push origin",
        ),
        (
            "claude-code",
            ".claude/settings.json",
            {"permissions": {"deny": ["Read(*.pem)", "Read(./secrets/**)", "Read(~/**/id)", "Read(a/b/**)"]}},
            "B.PEM|app/secrets/a|~/.keys/id|a/b/c",
            "secrets.md|app/a/b/c",
        ),
        ("qoder-intl", ".qoder/managed-settings.json", {"permissions": {"deny": ["Bash"]}}, "$ls", "a.txt"),
        (
            "qwen-code",
            ".qwen/settings.json",
            {"permissions": {"deny": ["Bash(git push)"]}, "tools": {"disabled": ["web_fetch"]}},
            "$git push origin|@a.test",
            "$git pushy",
        ),
        ("qwen-code", "system/system-defaults.json", {"permissions": {"deny": ["Read(.env)"]}}, ".env", "a"),
        ("gemini-cli", "system/settings.json", {"tools": {"exclude": ["run_shell_command"]}}, "$ls", "a"),
        (
            "gemini-cli",
            ".gemini/policies/a.toml",
            gemini_rules(
                f'{SHELL}commandPrefix = ["git", "rm"]\ndecision = "allow"\npriority = 20',
                f"{SHELL}priority = 10{NO}",
                f'{SHELL}commandRegex = "git (push|reset)"\npriority = 30{NO}',
                f'{SHELL}commandPrefix = "ls"\ndecision = "allow"\npriority = 20\nmodes = ["yolo"]',
            ),
            "$ls|$rmdir a|$git push origin",
            "$git status|$rm a",
        ),
        (
            "gemini-cli",
            ".gemini/policies/a.toml",
            gemini_rules(
                f'{SHELL}argsPattern = \'\\x00"command":"npm publish\'{NO}',
                f"toolName = 'read_file'\nargsPattern = '\\.env\"'{NO}",
                f"toolName = ['web_fetch']{NO}",
                f"toolName = '*'\nmodes = ['plan']{NO}",
                f"toolName = '*'\nmcpName = 'other'{NO}",
            ),
            "$npm publish .|app/.env|@a.test",
            "$npm test|.env.example",
        ),
        ("codex", ".codex/rules/a.rules", 'prefix_rule(["zorch", "x"], "forbidden")', "$zorch x y", "$zorch"),
        ("codex", ".codex/config.toml", CODEX_PROFILE, "private/a|b/x.env|~/.keys/id", "a|private/open/a"),
        ("codex", ".codex/config.toml", CODEX_LISTING, "~/notes.txt", "a.txt"),
        ("opencode", ".opencode/opencode.json", {"tools": {"bash": False}}, "$ls", "a.txt"),
        (
            "opencode",
            ".config/opencode/config.json",
            {"permission": {"read": {"src/*.key": "deny", "$HOME/.keys/*": "deny", "*.pub": "allow"}}},
            "src/deep/a.key|~/.keys/id",
            "a.key|~/.keys/id.pub",
        ),
        (
            "opencode",
            "OPENCODE_PERMISSION",
            {"bash": {"rm *": "deny"}, "web*": "deny"},
            "$rm a|@a.test",
            "$ls",
        ),
        ("opencode", "OPENCODE_CONFIG_CONTENT", {"permission": {"read": "deny"}}, "a.txt", "$ls"),
    ],
)
def test_rules_mean_what_their_client_takes_them_for(
    project, monkeypatch, client, place, content, refused, allowed
):
    """`$` starts a command and `@` a host. The rest are files."""
    for prefix in ("GEMINI_CLI", "QWEN_CODE"):
        monkeypatch.setenv(f"{prefix}_SYSTEM_SETTINGS_PATH", str(Path.home() / "system/settings.json"))
    if place.isupper():
        monkeypatch.setenv(place, json.dumps(content))
    else:
        write(Path.home() / place, content)
    policy = policy_of(client, project, project)

    def is_refused(what):
        try:
            if what[0] == "$":
                policy.check_command(what[1:].split())
            elif what[0] == "@":
                policy.check_host(what[1:])
            else:
                policy.check_read(project / Path(what).expanduser())
        except Refused:
            return True
        return False

    assert "|".join(filter(is_refused, filter(None, f"{refused}|{allowed}".split("|")))) == refused


@pytest.mark.skipif(not can_confine(), reason="bubblewrap is not installed, or cannot run")
@pytest.mark.parametrize(
    ("client", "file", "content", "expected"),
    [
        ("codex", "~/.codex/config.toml", 'default_permissions = ":read-only"', "x.env"),
        ("codex", "~/.codex/config.toml", CODEX_PROFILE, "new"),
        ("codex", "~/.codex/config.toml", CODEX_LISTING, "new x.env"),
        ("codex", ".codex/config.toml", CODEX_PROFILE, "new"),
        ("codex", ".codex/config.toml", 'default_permissions = ":danger-full-access"', "new x.env"),
        (
            "gemini-cli",
            "~/.gemini/settings.json",
            {"security": {"toolSandboxing": True}},
            "new .agents/new x.env",
        ),
    ],
)
async def test_other_ways_to_set_an_os_sandbox(connect, project, client, file, content, expected):
    write(project / Path(file).expanduser(), content)
    for name in (".git/config", ".agents/a", "x.env"):
        write(project / name, "text")
    code = """for f in new .git/new .agents/new; do touch $f && echo $f; done 2>/dev/null
        grep -ls 'tex[t]' x.$(echo env); true"""
    async with connect(client) as agent:
        assert (await agent("ctx_execute", language="shell", code=code)).split()[2:] == expected.split()
