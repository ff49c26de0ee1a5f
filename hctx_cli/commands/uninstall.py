import click

from hctx_cli.options import dry_run_option, yes_option


@click.command("uninstall")
@click.option(
    "--purge", is_flag=True, help="Also delete our data: stored history, settings, the CA, backups."
)
@dry_run_option
@yes_option
def command(purge: bool, dry_run: bool, yes: bool) -> None:
    """Take HyperContext out of every client, and stop the proxy.

    It undoes all that `hctx setup` did, removes the login service and untrusts the CA. Your data stays.

    \b
    Example: hctx uninstall --dry-run
    """
    from hctx_cli.setup.removal import uninstall

    uninstall(purge, dry_run, yes)
