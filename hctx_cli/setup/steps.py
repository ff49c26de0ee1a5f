"""Setting up one client, and telling the user what is left to do."""

from collections.abc import Collection, Iterator
from pathlib import Path

import click

from hctx_cli.progress import tell
from hctx_core import HctxError
from hctx_core.clients import CLIENTS, Client
from hctx_core.config import Config
from hctx_core.hooks.dialects import DIALECTS
from launchers import editors
from launchers.setup.handouts import handouts, write_handouts
from launchers.setup.installer import Installer
from launchers.setup.journal import Feature
from launchers.setup.shims import has_shim
from launchers.setup.wanted import has_own_status_line, relay_prefix, wanted_changes

APPLIED: tuple[Feature, ...] = ("server", "rules", "base URL")


def say(line: str) -> None:
    tell("\n".join(f"  {part}" for part in line.split("\n")))


def set_up(
    installer: Installer, client: Client, features: Collection[Feature], config: Config, yes: bool
) -> None:
    if not features:
        files = list(handouts(client)) if installer.dry_run else write_handouts(client)
        for file in files:
            say(f"{'Would write' if installer.dry_run else 'Wrote'} {file}")
        for line in _by_hand(client, config, [file for file in files if file.parent.name == client.id][-1]):
            say(line)
        return
    if "status line" in features and not (yes or installer.dry_run) and has_own_status_line(client, config):
        question = "  You have a status line of your own. Replace it? (--undo puts it back)"
        if not click.confirm(question):
            features = [feature for feature in features if feature != "status line"]
    installer.apply(client, features, config)
    if not installer.dry_run:
        write_handouts(client)
        for line in _afterwards(client, features, installer.journal.features(client.id), config):
            say(line)


def outside_projects(client: Client, features: list[Feature]) -> list[Feature]:
    """Leaves out hooks that go into the working directory, which may be any folder if no client was named."""
    in_project = client.id in DIALECTS and not DIALECTS[client.id].files[0].startswith("~")
    return [feature for feature in features if not (feature == "hooks" and in_project)]


def check_offered(client: Client, features: Collection[Feature]) -> None:
    """Refuses a feature that a named client cannot have. With --all, such a feature is skipped instead."""
    if "hooks" in features and client.id not in DIALECTS:
        raise HctxError(f"We have no hooks for {client.name}. --apply gives it our tools.")
    if "plugin" in features and not client.setup.plugin:
        raise HctxError(f"We have no plugin for {client.name}. Use --apply.")
    if "shim" in features and not client.recipe:
        raise HctxError(f"{client.name} has no command to launch, and so no shim. Use --apply.")
    if "shim" in features and not has_shim(client):
        raise HctxError(
            f"We have no shim for {client.name}, since --apply leads your own models to the proxy however it "
            f"is started. For one run: hctx launch {client.id}"
        )
    if "editor" in features and not any(editors.settings_files(client)):
        offered = " and ".join(each.id for each in CLIENTS if each.setup.extension)
        raise HctxError(
            f"No editor was found with an extension for {client.name}. "
            f"--editor is for {offered}, on Linux, macOS and WSL."
        )
    if "status line" in features and not client.setup.status_line:
        offered = ", ".join(each.id for each in CLIENTS if each.setup.status_line)
        raise HctxError(f"The status line is for {offered} only.")


def _by_hand(client: Client, config: Config, settings: Path) -> Iterator[str]:
    setup = client.setup
    if file := setup.server_file():
        yield f"For our tools, merge {settings.name} into {file}"
    for name, key in dict(setup.base_urls).items():
        place = f"each {key[-1]} of your own models in {setup.folder.file(name)}"
        yield f"For folding, put {relay_prefix(config)} in front of {place}"
    if setup.base_urls:
        yield "Then keep the proxy running: hctx service install"
    if file or setup.base_urls:
        yield f"To have that done for you: hctx setup {client.id} --apply"
    yield from _closing(client, config)


def _afterwards(
    client: Client, features: Collection[Feature], present: Collection[Feature], config: Config
) -> Iterator[str]:
    if "shim" in features and has_shim(client) and "shim" not in present:
        yield "No start-up file of bash, zsh, fish or PowerShell was found."
    if "editor" in features and (extension := client.setup.extension):
        routed = dict(wanted_changes(client, "editor", config))
        for path in (path for path in editors.settings_files(client) if path not in routed):
            yield f"Your own {extension.setting} stays in {path}. Have it run: {editors.wrapper_of(client)}"
    if "server" in features and not client.setup.server:
        yield "It takes no MCP server."
    if (
        "base URL" in features
        and client.setup.base_urls
        and not any(wanted_changes(client, "base URL", config))
    ):
        yield "No model has a base URL of your own, so nothing is folded. Add one, and run this again."
    if {"hooks", "plugin"} & set(features) and (dialect := DIALECTS.get(client.id)) and dialect.afterwards:
        yield dialect.afterwards
    yield from _closing(client, config, "shim" in present)


def _closing(client: Client, config: Config, is_shimmed: bool = False) -> Iterator[str]:
    yield from (step.format(relay=relay_prefix(config)) for step in client.setup.steps)
    if client.recipe and is_shimmed:
        yield f"In a new terminal, `{client.recipe.programs[0]}` has its history folded."
    elif has_shim(client):
        yield f"To have its history folded, start it with: hctx launch {client.id}"
        yield f"To have its own name do that: hctx setup {client.id} --shim"
