"""`hctx setup` alone: which of the installed clients, and with what."""

import re
from itertools import groupby

import click

from hctx_cli.setup.listing import EDITIONS
from hctx_cli.setup.steps import APPLIED, outside_projects
from hctx_core.clients import CLIENTS, Client
from hctx_core.hooks.dialects import DIALECTS
from launchers.editors import settings_files
from launchers.installed import is_installed, program_of
from launchers.setup.journal import Feature
from launchers.setup.shims import has_shim


def interview(yes: bool) -> list[tuple[Client, list[Feature]]]:
    found = sorted(filter(is_installed, CLIENTS), key=lambda client: (client.china, client.id))
    if not found:
        click.echo("No client was found. `hctx clients` lists those that we know.")
        return []
    _list_clients(found)
    click.echo("Each gets our MCP server in its settings, after a backup. `hctx uninstall` undoes it all.")
    if relayed := ", ".join(client.name for client in found if client.setup.base_urls):
        click.echo(f"In {relayed}, your own models will go through the proxy, which will start at login.")
    if not yes:
        found = click.prompt(
            "Set up which? Numbers, all or none", "all", value_proc=lambda typed: _chosen(typed, found)
        )
    question = "Also install hooks, which shrink big output and remember the session?"
    features = list(APPLIED)
    if any(client.id in DIALECTS for client in found) and (yes or click.confirm(question, default=True)):
        features.append("hooks")
    shimmed = [client for client in found if has_shim(client) and program_of(client)]
    names = ", ".join(f"`{client.recipe.programs[0]}`" for client in shimmed if client.recipe)
    question = f"Have history folded whenever you type {names}? This adds to your shell's start-up file."
    if not (shimmed and (yes or click.confirm(question, default=True))):
        shimmed = []
    # Not by default: Codex's extension calls that setting one for developers.
    question = "Also have the extensions in your editor start their client through hctx?"
    if any(any(settings_files(client)) for client in found) and not yes and click.confirm(question):
        features.append("editor")
    return [
        (client, outside_projects(client, [*features, "shim"] if client in shimmed else features))
        for client in found
    ]


def _list_clients(found: list[Client]) -> None:
    """The editions get headings only if there are clients of both."""
    has_both = len({client.china for client in found}) > 1
    click.echo("These clients are installed:")
    for china, numbered in groupby(enumerate(found, 1), key=lambda pair: pair[1].china):
        if has_both:
            click.echo(EDITIONS[china])
        for number, client in numbered:
            click.echo(f"{number:>4}  {client.name}")


def _chosen(typed: str, found: list[Client]) -> list[Client]:
    words = re.findall(r"[^\s,，、]+", typed.lower())
    if words in (["all"], ["none"]):
        return found if words == ["all"] else []
    if not all(word.isdecimal() and 1 <= int(word) <= len(found) for word in words):
        raise click.BadParameter(f"type numbers from 1 to {len(found)}, all or none")
    return [found[number - 1] for number in sorted(set(map(int, words)))]
