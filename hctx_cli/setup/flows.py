"""The three things that `hctx setup` does. A fault in one client's files does not stop the next client."""

from collections.abc import Callable, Sequence
from functools import partial

import click

from hctx_cli.progress import tell
from hctx_cli.setup import leaving, steps, wizard
from hctx_core import HctxError
from hctx_core.clients import CLIENTS, Client, clients_named
from hctx_core.config import Config
from launchers import daemon
from launchers.installed import is_installed
from launchers.setup.handouts import written_handouts
from launchers.setup.installer import Installer
from launchers.setup.journal import Feature, Journal, backups_folder, locked_journal

type Job = tuple[Client, Callable[[], None]]


def set_up_clients(
    names: Sequence[str], features: list[Feature], config: Config, dry_run: bool, yes: bool
) -> None:
    """With no names, it sets up every client."""
    clients = [client for name in names for client in _edition(name)]
    for client in clients:
        steps.check_offered(client, features)
    if not names:  # without features, setup only writes samples, which a client need not be installed for
        clients = [client for client in CLIENTS if not features or is_installed(client)]
    if not clients:
        tell("No client was found. `hctx clients` lists those that we know.")
    choices = [
        (client, features if names else steps.outside_projects(client, features)) for client in clients
    ]
    _set_up(choices, config, dry_run, yes)


def guided(config: Config, dry_run: bool, yes: bool) -> None:
    from hctx_cli.doctor.checks import examine
    from hctx_cli.doctor.findings import describe, is_healthy

    _set_up(wizard.interview(yes), config, dry_run, yes)
    if not dry_run:
        proxy, _ = daemon.start(config, may_move=True, say=tell)
        tell(f"\nThe proxy is running on {proxy.record.url}.\n")
        tell("\n".join(describe(findings := examine())))
        click.get_current_context().exit(0 if is_healthy(findings) else 1)


def undo_clients(names: Sequence[str], dry_run: bool, yes: bool) -> None:
    with locked_journal() as journal:
        clients = [client for name in names for client in clients_named(name)] or clients_set_up(journal)
        loses_proxy = any("base URL" in journal.features(client.id) for client in clients)
        if loses_proxy and leaving.warn_of_long_conversations(launched_too=False) and not (yes or dry_run):
            click.confirm("Go on?", abort=True)
        if not clients:
            tell("No client is set up.")
        undo_each(Installer(journal, steps.say, dry_run), clients)


def clients_set_up(journal: Journal) -> list[Client]:
    return [client for client in CLIENTS if journal.features(client.id) or written_handouts(client)]


def undo_each(installer: Installer, clients: list[Client]) -> None:
    _in_turn([(client, partial(leaving.undo, installer, client)) for client in clients])


def _edition(name: str) -> list[Client]:
    """A name that several editions share means those that are installed."""
    named = clients_named(name)
    if len(named) > 1 and not any(map(is_installed, named)):
        raise HctxError(
            f"No edition of {name} is installed. Name one: {', '.join(each.id for each in named)}"
        )
    return named if len(named) == 1 else list(filter(is_installed, named))


def _set_up(choices: list[tuple[Client, list[Feature]]], config: Config, dry_run: bool, yes: bool) -> None:
    with locked_journal() as journal:
        set_up = partial(steps.set_up, Installer(journal, steps.say, dry_run), config=config, yes=yes)
        _in_turn([(client, partial(set_up, client, features)) for client, features in choices])
    if not dry_run and any(features for _, features in choices):
        backups = f" Backups are in {backups_folder()}." if backups_folder().exists() else ""
        tell(f"A client that is running needs a restart.{backups}")


def _in_turn(jobs: list[Job]) -> None:
    failed = []
    for client, job in jobs:
        tell(client.name)
        try:
            job()
        except (HctxError, OSError) as fault:
            click.echo(f"  {fault}", err=True)
            failed.append(client.name)
    if failed:
        raise HctxError(
            f"Not finished for {', '.join(failed)}. Mend what is named above, and run this again."
        )
