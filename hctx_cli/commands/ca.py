"""`hctx ca`: the certificate authority behind interception."""

import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from datetime import date
from typing import TYPE_CHECKING

import click

from hctx_cli.options import yes_option
from hctx_cli.settings import settings
from hctx_core import HctxError

if TYPE_CHECKING:
    from ca.authority import Authority
    from ca.stores import Store


@click.group("ca")
def command() -> None:
    """Manage the local CA, which can vouch for model hosts only.

    `hctx launch` needs none of this. Trust the CA only for a client that uses the system proxy.

    \b
    Example: hctx ca status
    """


@command.command()
def path() -> None:
    """Print the path of the CA's certificate.

    \b
    Example: hctx ca path
    """
    click.echo(_authority().certificate_file())


@command.command()
def status() -> None:
    """Show what the CA covers and which stores trust it.

    \b
    Example: hctx ca status
    """
    from ca.authority import load
    from ca.stores import trusting
    from launchers.client_settings import own_hosts

    if not (authority := load()):
        click.echo("There is no CA yet. It is made when first needed.")
        return
    click.echo(f"Name:        {authority.name}")
    click.echo(f"Certificate: {authority.certificate_file()}")
    ending = " (expired: run `hctx ca rotate`)" if authority.expired else ""
    click.echo(f"Valid until: {date.fromtimestamp(authority.expires)}{ending}")
    click.echo(f"Limited to:  {', '.join(authority.domains)}")
    if outside := [host for host in own_hosts(settings()) if not authority.covers(host)]:
        click.echo(f"Not covered: {', '.join(outside)} (`hctx ca rotate` adds them)")
    click.echo(f"Trusted by:  {', '.join(store.name for store in trusting(authority)) or 'no store'}")


@command.command()
@yes_option
def trust(yes: bool) -> None:
    """Add the CA to this system's trust stores.

    \b
    Example: hctx ca trust
    """
    from ca.stores import nss_databases, stores

    authority = _authority()
    if not (found := stores(authority)):
        raise HctxError(f"No known trust store is here. Add {authority.certificate_file()} to yours by hand.")
    if sys.platform == "linux" and nss_databases() and not shutil.which("certutil"):
        click.echo("Electron apps and browsers are left out: install certutil (libnss3-tools or nss-tools).")
    _change([store for store in found if not store.holds_ca()], adding=True, yes=yes)
    click.echo("The CA is trusted. `hctx ca untrust` undoes this.")


@command.command()
@yes_option
def untrust(yes: bool) -> None:
    """Take the CA out of this system's trust stores.

    \b
    Example: hctx ca untrust --yes
    """
    from ca.authority import load
    from ca.stores import trusting

    _change(trusting(load()), adding=False, yes=yes)
    click.echo("The CA is not trusted by any store.")


@command.command()
@yes_option
def rotate(yes: bool) -> None:
    """Replace the CA with one that also covers the hosts now in your configs.

    \b
    Example: hctx ca rotate
    """
    from ca import authority, stores
    from launchers.client_settings import own_hosts
    from launchers.running import refuse_while_clients_run

    refuse_while_clients_run("They trust only the present CA, so close them first.")
    hosts, trusting = own_hosts(settings()), []
    with suppress(HctxError):  # a damaged CA is one reason to rotate
        trusting = stores.trusting(authority.load())
    _change(trusting, adding=False, yes=yes)
    click.echo(f"Made {authority.rotate(hosts).name}.")
    if trusting:
        click.echo("The old CA was trusted. Run `hctx ca trust` for the new one.")


def _authority() -> "Authority":
    from ca.authority import ensure
    from launchers.client_settings import own_hosts

    return ensure(own_hosts(settings()))


def _change(changed: "list[Store]", adding: bool, yes: bool) -> None:
    from ca.stores import run

    spell = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    steps = []
    for store in changed:
        click.echo(f"To {'add the CA to' if adding else 'remove the CA from'} {store.name}:")
        for step in store.add if adding else store.remove:
            click.echo(f"  {spell(step)}")
            steps.append(step)
    if steps and not yes:
        click.confirm("Run these commands?", abort=True)
    for step in steps:
        run(step)
    for store in changed:
        if store.holds_ca() != adding:
            state = "is not in" if adding else "is still in"
            raise HctxError(f"The commands ran, but the CA {state} {store.name}.")
