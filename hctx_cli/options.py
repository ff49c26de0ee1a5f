"""Options and arguments that several commands share."""

import click

from hctx_core.clients import CLIENTS

yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Show the changes as a diff, and make none.")


def complete_client(_: click.Context, __: click.Parameter, typed: str) -> list[str]:
    return sorted(client.id for client in CLIENTS if client.id.startswith(typed))
