"""Claude Code's permissions and sandbox. CodeBuddy, Qoder and Qwen Code took over the format."""

import os
import re
import sys
from pathlib import Path

from msgspec import Struct, field

from hctx_core import home
from hctx_core.rules.policy import Limits, PathRule, Policy, TextRule, every_path, path_rule
from hctx_core.rules.settings_files import load, reading, system_files, user_folder
from hctx_core.shell import powershell_edition

_RULE = re.compile(r"\s*([\w*-]+)\s*(?:\((.*)\))?\s*", re.DOTALL)
_SHELL_TOOLS = ("Bash", "PowerShell", "Shell", "ShellTool", "run_shell_command")
_READ_TOOLS = ("Read", "ReadFile", "ReadFileTool", "read_file")
_FETCH_TOOLS = ("WebFetch", "WebFetchTool", "web_fetch")
_MANAGED_FOLDERS = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": r"C:\Program Files\ClaudeCode",
}


class _Permissions(Struct, rename="camel"):
    deny: list[str] = []
    ask: list[str] = []
    additional_directories: list[str] = []
    block_reads_outside_working_directories: bool = False


class _Filesystem(Struct, rename="camel"):
    allow_write: list[str] = []
    deny_write: list[str] = []
    deny_read: list[str] = []


class _Sandbox(Struct):
    enabled: bool | None = None
    filesystem: _Filesystem = field(default_factory=_Filesystem)


class _Tools(Struct):
    exclude: list[str] = []
    disabled: list[str] = []


class _Settings(Struct, rename="camel"):
    permissions: _Permissions = field(default_factory=_Permissions)
    sandbox: _Sandbox | bool | str = False  # a plain value is Gemini's container, which we are already in
    tools: _Tools = field(default_factory=_Tools)
    exclude_tools: list[str] = []


def claude_code(folders: list[Path]) -> Policy:
    managed = Path(_MANAGED_FOLDERS.get(sys.platform, "/etc/claude-code"))
    managed_files = [managed / "managed-settings.json", *sorted(managed.glob("managed-settings.d/*.json"))]
    return read_policy(user_folder("CLAUDE_CONFIG_DIR", ".claude"), ".claude", folders, managed_files)


def codebuddy(folders: list[Path]) -> Policy:
    return read_policy(user_folder("CODEBUDDY_CONFIG_DIR", ".codebuddy"), ".codebuddy", folders, [])


def qoder(variable: str, default: str, folders: list[Path]) -> Policy:
    user = user_folder(variable, default)
    return read_policy(user, ".qoder", folders, [user / "managed-settings.json"])


def qwen_code(folders: list[Path]) -> Policy:
    managed = [*system_files("QWEN_CODE", "qwen-code", "QwenCode")]
    return read_policy(user_folder("QWEN_HOME", ".qwen"), ".qwen", folders, managed, by_prefix=True)


def read_policy(
    user: Path, name: str, folders: list[Path], managed: list[Path], *, by_prefix: bool = False
) -> Policy:
    """`name` is the settings folder inside a project. The last of `folders` is the working directory.

    With `by_prefix`, a command without a wildcard also stands for itself with more arguments.
    """
    in_project = ("settings.json", "settings.local.json")
    files = [home.joined(user, "settings.json")]
    files += [home.joined(folder, name, file) for folder in folders for file in in_project]
    cwd, policy = folders[-1], Policy()
    limits = Limits("", writable=[cwd], settings_folders=[home.joined(cwd, name)])
    # Confined code must not be able to loosen the rules, or plant something that runs unconfined later.
    guarded = (f"/{name}", "/.mcp.json", "/.git/hooks", "/.git/config")
    limits.read_only += [PathRule(folder, pattern, "") for folder in folders for pattern in guarded]
    working_folders, blocked_by = list(folders), ""
    for file, settings in load([*files, *managed], _Settings):
        root = file.parent if file.parent == user else file.parent.parent
        permissions = settings.permissions
        # We cannot ask the user, so an `ask` rule counts as a denial. One for a whole tool does not, since
        # the client has already asked before it called ours.
        asked = [rule for rule in permissions.ask if "(" in rule and not rule.endswith("(*)")]
        excluded = [*settings.tools.exclude, *settings.tools.disabled, *settings.exclude_tools]
        with reading(file):
            for rule in [*permissions.deny, *asked, *excluded]:
                _add_rule(policy, limits, rule, f"{rule} in {file}", root, cwd, by_prefix)
        added = [cwd / os.path.expanduser(path) for path in permissions.additional_directories]  # noqa: PTH111
        working_folders += added
        limits.writable += added
        if permissions.block_reads_outside_working_directories:
            blocked_by = f"blockReadsOutsideWorkingDirectories in {file}"
        if isinstance(settings.sandbox, _Sandbox):
            _add_sandbox(limits, settings.sandbox, file, root)
    if blocked_by:
        inside = [PathRule(folder, "**", "", denies=False) for folder in working_folders]
        policy.reads[:0] = [PathRule(Path.home(), "**", blocked_by), *inside]
    limits.hidden += [rule for rule in policy.reads if rule.denies]
    policy.limits = limits if limits.origin else None
    return policy


def _add_rule(
    policy: Policy, limits: Limits, rule: str, origin: str, root: Path, cwd: Path, by_prefix: bool
) -> None:
    if not (parsed := _RULE.fullmatch(rule)):
        if rule.lstrip().startswith((*_SHELL_TOOLS, *_READ_TOOLS, *_FETCH_TOOLS)):
            raise ValueError(f"{rule!r} is not of the form Tool(pattern)")
        return
    tool, argument = parsed[1], (parsed[2] or "*").strip()
    if tool in (*_SHELL_TOOLS, "*") and (tool != "PowerShell" or argument != "*" or powershell_edition()):
        is_prefix = by_prefix and "*" not in argument
        policy.commands.append(TextRule.wildcard(f"{argument} *" if is_prefix else argument, origin))
    if tool in (*_FETCH_TOOLS, "*"):
        host = argument.removeprefix("domain:").lower()
        policy.hosts += [TextRule.wildcard(pattern, origin) for pattern in (host, f"*.{host}")]
    if tool in (*_READ_TOOLS, "*"):
        policy.reads += _path_rules(argument, origin, root, cwd)
    if tool in ("Edit", "Write"):
        limits.read_only += _path_rules(argument, origin, root, cwd)


def _path_rules(written: str, origin: str, root: Path, cwd: Path) -> list[PathRule]:
    if written in ("*", "**"):
        return every_path(cwd, origin)
    if written.startswith("//"):
        absolute = re.sub(r"^//(\w)/", r"\1:/", written) if os.name == "nt" else written[1:]
        return [path_rule(absolute, cwd, origin)]
    # To Claude Code, `secrets/**` is such a folder at any depth, as a bare name is.
    rules = [path_rule(re.sub(r"^((?:\./)?[^/]+)/\*\*$", r"\1", written), cwd, origin)]
    if written.startswith("/"):
        # One slash means the settings' root, though people often mean an absolute path. Both are denied.
        rules += [path_rule(base.as_posix() + written, cwd, origin) for base in {root, cwd}]
    return rules


def _add_sandbox(limits: Limits, sandbox: _Sandbox, file: Path, root: Path) -> None:
    if sandbox.enabled is not None:
        limits.origin = f"sandbox.enabled in {file}" if sandbox.enabled else ""

    def rules(paths: list[str]) -> list[PathRule]:
        anchored = (re.sub("^//", "/", path) if path[:1] in "/~" else f"{root}/{path}" for path in paths)
        return [path_rule(path, root, str(file)) for path in anchored]

    limits.writable += [
        path for rule in rules(sandbox.filesystem.allow_write) for path in rule.existing_paths()
    ]
    limits.read_only += rules(sandbox.filesystem.deny_write)
    limits.hidden += rules(sandbox.filesystem.deny_read)
