"""Gemini CLI's policy files and its sandbox for tools."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from hctx_core.rules.claude_style import read_policy
from hctx_core.rules.policy import Limits, PathRule, Policy, TextRule, every_path
from hctx_core.rules.settings_files import load, reading, system_files, system_folder, user_folder

_SYSTEM = ("gemini-cli", "GeminiCli")


class _Rule(Struct, rename="camel"):
    decision: str = ""
    priority: int = 0
    tool_name: str | list[str] = ""
    command_prefix: str | list[str] = ""
    command_regex: str = ""
    args_pattern: str = ""
    modes: list[str] = []
    interactive: bool | None = None
    mcp_name: str = ""
    subagent: str = ""
    tool_annotations: dict[str, Any] = {}

    @property
    def counts(self) -> bool:
        """We cannot see Gemini's mode. So any denial counts, but only the default mode's allowances."""
        if self.mcp_name or self.subagent or self.tool_annotations:
            return False
        if self.decision == "deny":
            return self.modes != ["plan"]  # where Gemini itself refuses our tools that act
        return self.interactive is None and "default" in (self.modes or ["default"])

    def names(self, tool: str) -> bool:
        return bool({tool, "*"} & set(_listed(self.tool_name)))


class _PolicyFile(Struct):
    rule: list[_Rule] = []


class _Security(Struct, rename="camel"):
    tool_sandboxing: bool | None = None


class _Tools(Struct, rename="camel"):
    sandbox_allowed_paths: list[str] = []
    sandbox_network_access: bool = False


class _Settings(Struct, rename="camel"):
    policy_paths: list[str] = []
    admin_policy_paths: list[str] = []
    security: _Security = field(default_factory=_Security)
    tools: _Tools = field(default_factory=_Tools)


class _CommandPattern(TextRule):
    def matches(self, text: str) -> bool:
        return bool(self.pattern.search(_as_arguments("command", text)))


@dataclass(frozen=True)
class _FilePattern(PathRule):
    def matches(self, path: Path) -> bool:
        return any(
            re.search(self.pattern, _as_arguments("file_path", str(name))) for name in self.names_of(path)
        )


def gemini(folders: list[Path]) -> Policy:
    user, cwd = user_folder("GEMINI_CLI_HOME", "") / ".gemini", folders[-1]
    in_project = [folder / ".gemini" for folder in folders]
    defaults, overrides = system_files("GEMINI_CLI", *_SYSTEM)
    users, admins = [user / "policies"], [system_folder(*_SYSTEM) / "policies"]
    limits = Limits("", [cwd], [PathRule(cwd, name, "") for name in ("/.git", "/.gemini")])
    limits.settings_folders = in_project[-1:]
    files = [defaults, *(home / "settings.json" for home in (user, *in_project)), overrides]
    for file, settings in load(files, _Settings):
        users += _paths(settings.policy_paths, cwd)
        admins += _paths(settings.admin_policy_paths, cwd)
        limits.writable += _paths(settings.tools.sandbox_allowed_paths, cwd)
        limits.network |= settings.tools.sandbox_network_access
        if (is_on := settings.security.tool_sandboxing) is not None:
            limits.origin = f"security.toolSandboxing in {file}" if is_on else ""

    policy = Policy(limits=limits if limits.origin else None)
    for tier in ([home / "policies" for home in in_project], users, admins):
        found = (file for place in tier for file in ([place] if place.is_file() else place.glob("*.toml")))
        rules = [(rule, file) for file, written in load(found, _PolicyFile) for rule in written.rule]
        for rule, file in sorted(rules, key=lambda each: (each[0].priority, each[0].decision == "deny")):
            if rule.counts:
                with reading(file):
                    _add_rule(policy, rule, f"in {file}", cwd)
    excluded = read_policy(user, ".gemini", folders, [defaults, overrides], by_prefix=True)
    policy.commands += excluded.commands
    policy.reads += excluded.reads
    policy.hosts += excluded.hosts
    return policy


def _add_rule(policy: Policy, rule: _Rule, origin: str, cwd: Path) -> None:
    denies = rule.decision == "deny"
    if prefixes := _listed(rule.command_prefix):
        policy.commands += [TextRule.prefix([[each]], origin, denies=denies) for each in prefixes]
    elif rule.command_regex:
        pattern = re.compile(f'\0"command":"(?:{rule.command_regex})')
        policy.commands.append(_CommandPattern(pattern, origin, denies))
    elif rule.args_pattern:
        pattern = re.compile(rule.args_pattern)
        if rule.names("run_shell_command"):
            policy.commands.append(_CommandPattern(pattern, origin, denies))
        if rule.names("read_file"):
            policy.reads.append(_FilePattern(cwd, rule.args_pattern, origin, denies))
    else:
        if rule.names("run_shell_command"):
            policy.commands.append(TextRule.wildcard("*", origin, denies=denies))
        if rule.names("read_file"):
            policy.reads += every_path(cwd, origin, denies=denies)
        if rule.names("web_fetch"):
            policy.hosts.append(TextRule.wildcard("*", origin, denies=denies))


def _as_arguments(name: str, value: str) -> str:
    """The text that Gemini matches a pattern against: the arguments as JSON, each between two NULs."""
    return f'{{\0"{name}":{json.dumps(value, ensure_ascii=False)}\0}}'


def _listed(written: str | list[str]) -> list[str]:
    return list(filter(None, [written] if isinstance(written, str) else written))


def _paths(written: list[str], cwd: Path) -> list[Path]:
    return [cwd / os.path.expanduser(path) for path in written]  # noqa: PTH111 (never raises)
