import click

from hctx_cli.settings import settings
from hctx_core import HctxError


@click.group("service")
def command() -> None:
    """Start the proxy at login. Clients that are not launched need this.

    \b
    Example: hctx service install
    """


@command.command()
def install() -> None:
    """Add a systemd user unit, a launchd agent or a Windows logon task, and start it.

    \b
    Example: hctx service install
    """
    from launchers.setup import service
    from launchers.setup.journal import locked_journal

    with locked_journal() as journal:
        installed = service.install(settings())
        journal.service_for_base_urls = False
        journal.save()
    click.echo(f"The proxy is running, and a {installed.kind} starts it at login.")


@command.command()
def uninstall() -> None:
    """Remove it. A proxy that is running stays until `hctx stop`.

    \b
    Example: hctx service uninstall
    """
    from launchers.setup import service
    from launchers.setup.journal import locked_journal

    with locked_journal() as journal:
        if clients := " ".join(journal.clients("base URL")):
            raise HctxError(f"Base URLs lead to the proxy. First run: hctx setup {clients} --undo")
        removed = service.uninstall()
    click.echo("The proxy no longer starts at login." if removed else "No service is installed.")
