import json
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from hctx_mcp.rules.confinement import seatbelt_profile
from hctx_mcp.rules.hosts import policy_of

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
