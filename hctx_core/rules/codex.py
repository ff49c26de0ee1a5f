"""Codex's sandbox, which is on unless the user turns it off, and its rules for commands."""

import ast
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct, convert, field

from hctx_core.rules.policy import Limits, PathRule, Policy, TextRule, path_rule
from hctx_core.rules.settings_files import contents, load, reading, text_of, user_folder

_SYSTEM = Path(r"C:\ProgramData\OpenAI\Codex" if sys.platform == "win32" else "/etc/codex")
_BUILT_IN_PROFILES = {
    ":read-only": "read-only",
    ":workspace": "workspace-write",
    ":danger-full-access": "danger-full-access",
}
_READABLE = ("read", "write")
_ALWAYS_READ_ONLY = ("/.git", "/.codex", "/.agents")


class _WorkspaceWrite(Struct):
    writable_roots: list[str] = []
    network_access: bool = False
    exclude_slash_tmp: bool = False


class _Network(Struct):
    enabled: bool | None = None
    domains: dict[str, str] = {}


class _Permissions(Struct):
    """A permission profile, the newer way to set the sandbox."""

    extends: str = ""
    filesystem: dict[str, str | int | dict[str, str]] = {}
    network: _Network = field(default_factory=_Network)


class _Profile(Struct):
    sandbox_mode: str = ""


class _Config(_Profile):
    profile: str = ""
    profiles: dict[str, _Profile] = {}
    sandbox_workspace_write: _WorkspaceWrite | None = None
    default_permissions: str = ""
    permissions: dict[str, _Permissions] = {}

    @property
    def mode(self) -> str:
        return self.profiles.get(self.profile, self).sandbox_mode or self.sandbox_mode


class _Demands(Struct):
    deny_read: list[str] = []


class _Requirements(Struct):
    permissions: dict[str, _Demands] = {}


class _PrefixRule(Struct):
    pattern: list[str | list[str]]
    decision: str = "allow"


def codex(folders: list[Path]) -> Policy:
    trusted, cwd = [_SYSTEM, user_folder("CODEX_HOME", ".codex")], folders[-1]
    in_project = [folder / ".codex" for folder in folders]
    policy = _sandbox(load((home / "config.toml" for home in trusted), _Config), cwd)
    # Code that we run could have written a project's file. So it may only tighten.
    for file, config in load((home / "config.toml" for home in in_project if home not in trusted), _Config):
        _tighten(policy, config, file, cwd)
    for file, required in load([_SYSTEM / "requirements.toml"], _Requirements):
        for path in required.permissions.get("filesystem", _Demands()).deny_read:
            _hide(policy, path_rule(path, file.parent, f"deny_read in {file}"))
    rule_files = (file for home in trusted + in_project for file in sorted(home.glob("rules/*.rules")))
    policy.commands = [
        rule for file, content in contents(rule_files) for rule in _command_rules(file, content)
    ]
    return policy


def _sandbox(configs: Iterable[tuple[Path, _Config]], cwd: Path) -> Policy:
    mode, origin, options = "", "Codex's default sandbox_mode", _WorkspaceWrite()
    name, named_in = "", Path()
    profiles: dict[str, _Permissions] = {}
    for file, config in configs:
        if config.mode:
            mode, origin = config.mode, f"sandbox_mode in {file}"
        if config.default_permissions:
            name, named_in = config.default_permissions, file
        profiles |= config.permissions
        options = config.sandbox_workspace_write or options
    if mode or not name:  # Codex goes by `sandbox_mode` wherever one is set
        return _by_mode(mode or "workspace-write", origin, options, cwd)
    with reading(named_in):
        return _by_profile(name, profiles, f"default_permissions in {named_in}", cwd)


def _tighten(policy: Policy, config: _Config, file: Path, cwd: Path) -> None:
    profile = config.permissions.get(config.default_permissions, _Permissions())
    if config.mode == "read-only" or ":read-only" in (config.default_permissions, profile.extends):
        policy.limits = Limits(f"read-only in {file}", hidden=policy.limits.hidden if policy.limits else [])
    for path, access in _accesses(profile, cwd):
        if access not in _READABLE:
            _hide(policy, path_rule(path, cwd, f"{path} in {file}"))


def _by_mode(mode: str, origin: str, options: _WorkspaceWrite, cwd: Path) -> Policy:
    if mode == "danger-full-access":
        return Policy()
    limits = Limits(origin)
    if mode == "workspace-write":
        limits.network = options.network_access
        for root in (cwd, *map(Path, options.writable_roots)):
            _let_write(limits, root)
        limits.writable += [] if options.exclude_slash_tmp else [Path(tempfile.gettempdir())]
    return Policy(limits=limits)


def _by_profile(name: str, profiles: dict[str, _Permissions], origin: str, cwd: Path) -> Policy:
    lineage: dict[str, _Permissions] = {}  # the most general first
    while name and name not in _BUILT_IN_PROFILES:
        if name in lineage or name not in profiles:
            raise ValueError(f"the profile {name} is not defined, or extends itself")
        lineage = {name: profiles[name]} | lineage
        name = profiles[name].extends
    policy = _by_mode(_BUILT_IN_PROFILES.get(name, "read-only"), origin, _WorkspaceWrite(), cwd)
    if not (limits := policy.limits):
        return policy
    # With no built-in parent, only what is listed can be read. We hide the home folder, not the system.
    accesses = {} if name or any(":root" in each.filesystem for each in lineage.values()) else {"~": "deny"}
    for profile in lineage.values():
        accesses.update(_accesses(profile, cwd))
        if profile.network.enabled is not None:
            limits.network = profile.network.enabled
    # Our sandbox cannot allow only some domains, so a list of them means no network.
    limits.network &= not any(profile.network.domains for profile in lineage.values())
    # The narrower entry wins. A pattern is narrower than any folder.
    for path in sorted(accesses, key=lambda path: ("*" in path, len(Path(path).expanduser().parts))):
        rule = path_rule(path, cwd, f"{path} of {origin}", denies=accesses[path] not in _READABLE)
        if rule.denies:
            _hide(policy, rule)
            continue
        policy.reads.append(rule)
        if accesses[path] == "write":
            _let_write(limits, Path(path).expanduser())
        elif any(map(Path(path).expanduser().is_relative_to, limits.writable)):
            limits.read_only.append(rule)
    return policy


def _accesses(profile: _Permissions, cwd: Path) -> Iterator[tuple[str, str]]:
    places = {":root": cwd.anchor, ":tmpdir": tempfile.gettempdir(), ":slash_tmp": "/tmp"}
    places |= dict.fromkeys((":workspace_roots", ":project_roots"), str(cwd))
    for place, given in profile.filesystem.items():
        if not isinstance(given, int) and (place in places or not place.startswith(":")):
            for inner, access in ({".": given} if isinstance(given, str) else given).items():
                yield os.path.normpath(Path(places.get(place, place), inner)), access


def _let_write(limits: Limits, root: Path) -> None:
    limits.writable.append(root)
    limits.read_only += [PathRule(root, name, "") for name in _ALWAYS_READ_ONLY]


def _hide(policy: Policy, rule: PathRule) -> None:
    policy.reads.append(rule)
    if policy.limits:
        policy.limits.hidden.append(rule)


def _command_rules(file: Path, content: bytes) -> list[TextRule]:
    """The file is Starlark, whose syntax is Python's. It is parsed, never run."""
    rules = []
    with reading(file):
        for call in ast.walk(ast.parse(text_of(content))):
            if isinstance(call, ast.Call) and getattr(call.func, "id", "") == "prefix_rule":
                given = [*zip(_PrefixRule.__struct_fields__, call.args, strict=False)]
                given += [(word.arg or "", word.value) for word in call.keywords]
                rule = convert({name: ast.literal_eval(value) for name, value in given}, _PrefixRule)
                if rule.decision != "allow":
                    choices = [[word] if isinstance(word, str) else word for word in rule.pattern]
                    rules.append(TextRule.prefix(choices, f"in {file}:{call.lineno}"))
    return rules
