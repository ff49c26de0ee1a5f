"""`hctx uninstall`. The clients come first, so that none is left pointing at a proxy that has gone."""

import shutil
import sys
from pathlib import Path

import click

from ca import authority, stores
from hctx_cli.progress import tell
from hctx_cli.setup import flows, leaving, steps
from hctx_cli.stopping import stop_proxy
from hctx_core import HctxError, home
from hctx_core.index.database import close_index
from launchers import daemon
from launchers.running import refuse_while_clients_run
from launchers.setup.installer import Installer
from launchers.setup.journal import locked_journal

_SYSTEM_FILES = (".DS_Store", "desktop.ini")


def uninstall(purge: bool, dry_run: bool, yes: bool) -> None:
    if purge:
        _check_home_is_only_ours()
    if not dry_run:
        refuse_while_clients_run("Close them first.")
    leaving.warn_of_long_conversations(launched_too=True)
    rest = f", stop the proxy, and delete all our data in {home.home()}" if purge else " and stop the proxy"
    if not (yes or dry_run):
        click.confirm(f"Take HyperContext out of every client{rest}?", abort=True)
    with locked_journal() as journal:
        flows.undo_each(Installer(journal, steps.say, dry_run), flows.clients_set_up(journal))
        Installer(journal, tell, dry_run).remove_service()
    _untrust(dry_run)
    if dry_run:
        if daemon.find_proxy():
            tell("Would stop the proxy")
        tell(f"Would {'delete' if purge else 'keep'} our data in {home.home()}")
        return
    if stop_proxy():
        tell("Stopped the proxy")
    if purge:
        close_index()  # Windows cannot delete an open file
        shutil.rmtree(home.home())
    tell("Deleted our data." if purge else f"Your data stays in {home.home()}; --purge deletes it.")
    tell(f"If you gave a client or the system our address by hand, take it out there. {_how_to_remove()}")


def _untrust(dry_run: bool) -> None:
    try:
        trusting = stores.trusting(authority.load())
    except HctxError:
        tell('The CA is damaged. If you ever trusted it, delete "HyperContext local CA" from your stores.')
        return
    for store in trusting:
        for command in () if dry_run else store.remove:
            stores.run(command)
        tell(f"{'Would remove' if dry_run else 'Removed'} the CA from {store.name}")


def _check_home_is_only_ours() -> None:
    """HYPERCONTEXT_HOME may name a folder with a `data` or `bin` of the user's own."""
    ours = {
        home.config_file(),
        home.state_folder(),
        home.index_file().parent,
        home.bin_folder(),
        authority.folder(),
    }
    others = [
        path.name for path in home.home().glob("*") if path not in ours and path.name not in _SYSTEM_FILES
    ]
    if others or home.home().is_symlink():
        cause = f"also holds {', '.join(sorted(others)[:3])}" if others else "is a link"
        raise HctxError(f"{home.home()} {cause}. Run this without --purge, then delete what you do not need.")


def _how_to_remove() -> str:
    if (Path(sys.prefix) / "uv-receipt.toml").exists():
        return "To remove the program: uv tool uninstall hypercontext"
    if (Path(sys.prefix) / "pipx_metadata.json").exists():
        return "To remove the program: pipx uninstall hypercontext"
    return f"The program itself is the package hypercontext in {sys.prefix}"
