"""The catalogue of clients, as data. Hooks import this, so it loads nothing heavy."""

from hctx_core import HctxError
from hctx_core.clients import china, desktop, international, terminal
from hctx_core.clients.client import DEFAULT_OUTPUT_CAP, Client
from hctx_core.config import Config

__all__ = ["CLIENTS", "DEFAULT_OUTPUT_CAP", "Client", "clients_named", "find_client", "folds_subscription"]

CLIENTS = (*china.CLIENTS, *international.CLIENTS, *terminal.CLIENTS, *desktop.CLIENTS)


def find_client(client_id: str) -> Client | None:
    return next((client for client in CLIENTS if client.id == client_id), None)


def clients_named(name: str) -> list[Client]:
    """What a user means by that name: one client, or its several editions."""
    if named := [client for client in CLIENTS if name.lower() in (client.id, *client.aliases)]:
        return named
    from difflib import get_close_matches

    ids = {spelling: client.id for client in CLIENTS for spelling in (*client.aliases, client.id)}
    nearest = ids[get_close_matches(name.lower(), ids, n=1, cutoff=0)[0]]
    raise HctxError(f"There is no client {name!r}; the nearest is {nearest}. `hctx clients` lists them all.")


def folds_subscription(client: Client, config: Config) -> bool:
    by_default = bool(client.subscription and client.subscription.folded)
    return bool(config.named("clients").get(client.id, {}).get("foldSubscription", by_default))
