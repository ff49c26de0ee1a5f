"""Codex's sandbox, which is on unless the user turns it off, and its rules for commands."""

import ast
import re
import tempfile
from pathlib import Path

from msgspec import Struct, convert, field

from hctx_mcp.rules.policy import Limits, PathRule, Policy, TextRule
from hctx_mcp.rules.settings_files import contents, load, reading, text_of, user_folder


class _WorkspaceWrite(Struct):
    writable_roots: list[str] = []
    network_access: bool = False
    exclude_slash_tmp: bool = False


class _Profile(Struct):
    sandbox_mode: str = ""


class _Config(_Profile):
    profile: str = ""
    profiles: dict[str, _Profile] = {}
    sandbox_workspace_write: _WorkspaceWrite | None = None


class _PrefixRule(Struct):
    pattern: list[str | list[str]] = field(default_factory=list)
    decision: str = "allow"


def codex(folders: list[Path]) -> Policy:
    user = user_folder("CODEX_HOME", ".codex")
    homes = [user, *(folder / ".codex" for folder in folders)]
    rule_files = (file for home in homes for file in sorted(home.glob("rules/*.rules")))
    commands = [rule for file, content in contents(rule_files) for rule in _command_rules(file, content)]

    mode, origin, options = "workspace-write", "Codex's default sandbox_mode", _WorkspaceWrite()
    for file, config in load((home / "config.toml" for home in homes), _Config):
        chosen = config.profiles.get(config.profile, config).sandbox_mode or config.sandbox_mode
        # A project's file counts only once the user trusts it, which we cannot see. So it may only tighten.
        if chosen and (file.parent == user or chosen == "read-only"):
            mode, origin = chosen, f"sandbox_mode in {file}"
        if file.parent == user:
            options = config.sandbox_workspace_write or options
    if mode == "danger-full-access":
        return Policy(commands)
    limits = Limits(origin)
    if mode == "workspace-write":
        limits.network = options.network_access
        limits.writable = [folders[-1], *map(Path, options.writable_roots)]
        limits.read_only = [
            PathRule(root, name, "") for root in limits.writable for name in ("/.git", "/.codex")
        ]
        limits.writable += [] if options.exclude_slash_tmp else [Path(tempfile.gettempdir())]
    return Policy(commands, limits=limits)


def _command_rules(file: Path, content: bytes) -> list[TextRule]:
    """The file is Starlark, whose syntax is Python's. It is parsed, never run."""
    rules = []
    with reading(file):
        for call in ast.walk(ast.parse(text_of(content))):
            if isinstance(call, ast.Call) and getattr(call.func, "id", "") == "prefix_rule":
                rule = convert(
                    {word.arg: ast.literal_eval(word.value) for word in call.keywords}, _PrefixRule
                )
                if rule.decision != "allow":
                    choices = ([word] if isinstance(word, str) else word for word in rule.pattern)
                    prefix = " ".join(f"(?:{'|'.join(map(re.escape, words))})" for words in choices)
                    rules.append(
                        TextRule(re.compile(f"{prefix}(?: .*)?", re.DOTALL), f"in {file}:{call.lineno}")
                    )
    return rules
