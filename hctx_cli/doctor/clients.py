"""Checks of each client's settings."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hctx_cli.doctor.findings import Finding, ok, problem, warning
from hctx_core import HctxError
from hctx_core.clients import CLIENTS, Client
from hctx_core.config import Config
from hctx_core.editing.tree import leaves
from hctx_core.hooks.commands import client_and_event_of, is_our_command
from hctx_core.hooks.entries import hook_files
from launchers.installed import is_installed
from launchers.setup import plugins
from launchers.setup.changes import Append, Change, Put, Relay, commands_in
from launchers.setup.journal import AppliedChange, Feature, Journal, read_journal
from launchers.setup.wanted import opened, wanted_changes

_OPTIONS: dict[Feature, str] = {
    "hooks": "--hooks",
    "plugin": "--plugin",
    "status line": "--statusline",
    "shim": "--shim",
    "editor": "--editor",
}
_OTHER_TOOLS = re.compile(r"\b(?:context-mode|billion-context|headroom|rtk)\b")
_EXTENSION_SECTIONS = re.compile(r"(?i)mcp|hooks|plugin|servers|extensions")


def overview(_: Config) -> Iterator[Finding]:
    set_up = read_journal().clients()
    others = [client.id for client in CLIENTS if is_installed(client) and client.id not in set_up]
    if others or not set_up:
        yield ok(f"installed, and not set up: {', '.join(others)}" if others else "no client was found")


def client_files(client: Client, config: Config) -> Iterator[Finding]:
    journal = Journal()
    with suppress(HctxError):  # the overview says why
        journal = read_journal()
    features = journal.features(client.id)
    if not (features or is_installed(client)):
        return
    faults = [fault for feature in features for fault in _faults(client, feature, journal, config)]
    if features and "base URL" not in features and any(wanted_changes(client, "base URL", config)):
        faults.append(warning("its base URLs do not lead to the proxy", f"hctx setup {client.id} --apply"))
    yield from dict.fromkeys(faults)
    if features and not faults:
        yield ok(", ".join(features))
    places = [client.setup.server_file(), *(file.path for file in hook_files(client.id))]
    for path in dict.fromkeys(path for path in places if path and path.suffix not in (".js", ".ts")):
        try:
            yield from _in_the_way(client, path, has_plugin="plugin" in features)
        except HctxError as error:
            if not faults:
                yield warning(str(error), "mend that file")


def _faults(client: Client, feature: Feature, journal: Journal, config: Config) -> Iterator[Finding]:
    fix = f"hctx setup {client.id} {_OPTIONS.get(feature, '--apply')}"
    wanted = list(wanted_changes(client, feature, config))
    applied = [(path, entry) for path, entry in journal.entries(client.id) if entry.feature == feature]
    for path, entry in applied:
        if not entry.change.holds(opened(path)):
            yield warning(f"{path} has lost our {feature}, or part of it", fix)
        elif entry.change not in [change for _, change in wanted]:
            yield _outdated(path, entry, fix)
    if feature == "shim":
        for path in sorted(dict(wanted).keys() - dict(applied).keys()):
            yield warning(f"a shell that starts from {path} has no shim", fix)
    if feature == "plugin" and client.setup.plugin and not plugins.is_current(client, client.setup.plugin):
        yield problem("the plugin is from another version or installation", fix)


def _outdated(path: Path, entry: AppliedChange, fix: str) -> Finding:
    if isinstance(entry.change, Relay):
        return problem(
            f"base URLs in {path} lead to {entry.change.prefix}, which is not our address now", fix
        )
    if gone := _missing_programs(entry.change):
        return problem(f"{path} runs {gone[0]}, which no longer exists", fix)
    return warning(f"our {entry.feature} in {path}: from another version or installation", fix)


def _missing_programs(change: Change) -> list[str]:
    values = [str(leaf) for _, leaf in leaves(change.value)] if isinstance(change, Put | Append) else []
    lines = [value for value in values if is_our_command(value) and not value.endswith(".py")]
    words = [word for value in values for word in (shlex.split(value) if value in lines else [value])]
    programs = [word for word in words if Path(word).name.startswith("python") and Path(word).is_absolute()]
    return [program for program in programs if not Path(program).exists()]


def _in_the_way(client: Client, path: Path, has_plugin: bool) -> Iterator[Finding]:
    """Hooks of ours that are installed twice, and other tools that do the same job."""
    settings = opened(path).tree
    if not isinstance(settings, dict):
        return
    ours = filter(is_our_command, commands_in(settings).values())
    runs = Counter(event for owner, event in map(client_and_event_of, ours) if owner == client.id)
    if twice := [event for event, count in runs.items() if count > 1 or has_plugin]:
        fix = f"hctx setup {client.id} --undo, delete what is left of ours in that file, and set it up again"
        yield warning(f"our hooks run twice ({', '.join(twice)}): {path}", fix)
    extensions = {name: value for name, value in settings.items() if _EXTENSION_SECTIONS.search(str(name))}
    enabled = " ".join(f"{route} {leaf}" for route, leaf in leaves(extensions) if leaf is not False)
    for tool in dict.fromkeys(_OTHER_TOOLS.findall(enabled)):
        yield warning(
            f"{tool} is in {path}, and shortens the same output or history", f"turn {tool} off there"
        )
