"""Taking clients off the proxy."""

import time
from collections.abc import Collection

import click

from hctx_cli.saved_index import save_pending
from hctx_cli.setup.steps import say
from hctx_core import HctxError, home
from hctx_core.clients import CLIENTS, Client
from hctx_core.figures import counted
from hctx_core.index import activity
from hctx_core.index.database import INDEX_ERRORS
from hctx_core.index.ledger import Request
from launchers.setup.handouts import remove_handouts, written_handouts
from launchers.setup.installer import Installer

_RECENT_DAYS = 30
_MOST_SHOWN = 10


def undo(installer: Installer, client: Client) -> None:
    had_edits = installer.undo(client)
    if written_handouts(client):
        if not installer.dry_run:
            remove_handouts(client)
        say(f"{'Would delete' if installer.dry_run else 'Deleted'} its scripts and sample settings")
    elif not had_edits:
        say("None of its files holds anything that `hctx setup` added.")


def warn_of_long_conversations(launched_too: bool) -> bool:
    """Returns whether there are any. A launched client loses the proxy only when hctx is uninstalled."""
    try:
        found = _too_long([] if launched_too else [each.id for each in CLIENTS if not each.setup.base_urls])
    except (HctxError, *INDEX_ERRORS) as error:
        click.echo(f"Which conversations are too long to go on without the proxy is not known: {error}")
        return True
    if found:
        click.echo("Without the proxy, these conversations no longer fit their model's window:")
        for each in found[:_MOST_SHOWN]:
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(each.time))
            size = f"about {each.unfolded:,} of {each.window:,} tokens"
            say("  ".join(filter(None, [when, each.client, each.project, each.session, size])))
        if more := len(found[_MOST_SHOWN:]):
            say(f"and {counted(more, 'older one')}")
        click.echo("To keep one, first open it through the proxy and run the client's compaction (/compact).")
    return bool(found)


def _too_long(except_clients: Collection[str]) -> list[Request]:
    if not home.index_file().exists():
        return []
    save_pending()
    outgrown = activity.outgrown(since=time.time() - _RECENT_DAYS * 86_400)
    return [each for each in outgrown if each.client not in except_clients]
