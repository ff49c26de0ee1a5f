import click

from hctx_cli.options import dry_run_option, yes_option


@click.command("uninstall")
@click.option(
    "--purge", is_flag=True, help="Also delete our data: stored history, settings, the CA, backups."
)
@dry_run_option
@yes_option
def command(purge: bool, dry_run: bool, yes: bool) -> None:
    """Undo the setup of every client, untrust the CA, remove the service and stop the proxy.

    \b
    Example: hctx uninstall --dry-run
    """
    from hctx_cli.setup.removal import uninstall

    uninstall(purge, dry_run, yes)
