"""Which client keeps its rules where."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from hctx_mcp.rules.claude_style import claude_code, read_policy
from hctx_mcp.rules.codex import codex
from hctx_mcp.rules.policy import PathRule, Policy, TextRule, path_rule
from hctx_mcp.rules.settings_files import load, reading, user_folder

type _Reader = Callable[[list[Path]], Policy]


def _claude_like(variable: str, user: str, in_project: str) -> _Reader:
    return lambda folders: read_policy(user_folder(variable, user), in_project, folders)


class _GeminiRule(Struct, rename="camel"):
    decision: str = ""
    tool_name: str | list[str] = ""
    command_prefix: str | list[str] = ""
    command_regex: str = ""
    args_pattern: str = ""


class _GeminiPolicy(Struct):
    rule: list[_GeminiRule] = []


def _gemini(folders: list[Path]) -> Policy:
    user = user_folder("GEMINI_CLI_HOME", "") / ".gemini"
    policy = read_policy(user, ".gemini", folders)
    homes = [user, *(folder / ".gemini" for folder in folders)]
    for file, written in load(
        (file for home in homes for file in home.glob("policies/*.toml")), _GeminiPolicy
    ):
        for rule in written.rule:
            prefixes = [rule.command_prefix] if isinstance(rule.command_prefix, str) else rule.command_prefix
            patterns = [re.escape(prefix) for prefix in prefixes if prefix] or [rule.command_regex]
            is_whole_shell = "run_shell_command" in rule.tool_name and not rule.args_pattern
            if rule.decision == "deny" and (any(patterns) or is_whole_shell):
                with reading(file):
                    policy.commands += [
                        TextRule(re.compile(f"(?:{pattern}).*" if pattern else ".*", re.DOTALL), f"in {file}")
                        for pattern in patterns
                    ]
    return policy


class _OpenCode(Struct):
    permission: str | dict[str, str | dict[str, str]] = {}


def _opencode(folders: list[Path]) -> Policy:
    homes = [user_folder("XDG_CONFIG_HOME", ".config") / "opencode", *folders]
    homes += [folder / ".opencode" for folder in folders]
    files = [home / name for home in homes for name in ("opencode.json", "opencode.jsonc")]
    if custom := os.environ.get("OPENCODE_CONFIG"):
        files.insert(2, Path(custom))
    policy = Policy()
    for file, config in load(files, _OpenCode):
        by_tool = {"*": config.permission} if isinstance(config.permission, str) else config.permission
        for tool, verdicts in by_tool.items():
            for pattern, verdict in ({"*": verdicts} if isinstance(verdicts, str) else verdicts).items():
                origin = f'{tool} "{pattern}" in {file}'
                denies = verdict == "deny" or (verdict == "ask" and pattern != "*")
                if tool in ("*", "bash"):
                    policy.commands.append(TextRule.wildcard(pattern, origin, denies=denies))
                if tool in ("*", "webfetch") and pattern == "*":
                    policy.hosts.append(TextRule.wildcard(pattern, origin, denies=denies))
                if tool in ("*", "read"):
                    # OpenCode's star also crosses folders.
                    anywhere = PathRule(Path(folders[-1].anchor), f"**/{pattern}", origin, denies)
                    is_loose = pattern.startswith("*")
                    policy.reads.append(
                        anywhere if is_loose else path_rule(pattern, folders[-1], origin, denies=denies)
                    )
    return policy


_READERS: dict[str, _Reader] = {
    "": claude_code,  # started without --client
    "claude-code": claude_code,
    "codebuddy": _claude_like("CODEBUDDY_CONFIG_DIR", ".codebuddy", ".codebuddy"),
    "qoder-intl": _claude_like("QODER_CONFIG_DIR", ".qoder", ".qoder"),
    "qoder-cn": _claude_like("QODERCN_CONFIG_DIR", ".qoder-cn", ".qoder"),
    "qwen-code": _claude_like("QWEN_HOME", ".qwen", ".qwen"),
    "gemini-cli": _gemini,
    "codex": codex,
    "opencode": _opencode,
}


def policy_of(client: str, project: Path, folder: Path) -> Policy:
    """Read anew for each call, so that a rule counts as soon as it is saved."""
    return _READERS[client](list(dict.fromkeys([project, folder]))) if client in _READERS else Policy()
