"""The catalogue of clients, as data. Hooks import this, so it loads nothing heavy."""

from hctx_core.clients import china, international
from hctx_core.clients.client import DEFAULT_OUTPUT_CAP, Client
from hctx_core.config import Config

__all__ = ["CLIENTS", "DEFAULT_OUTPUT_CAP", "Client", "find_client", "folds_subscription"]

CLIENTS = (*china.CLIENTS, *international.CLIENTS)


def find_client(client_id: str) -> Client | None:
    return next((client for client in CLIENTS if client.id == client_id), None)


def folds_subscription(client: Client, config: Config) -> bool:
    by_default = bool(client.subscription and client.subscription.folded)
    return bool(config.named("clients").get(client.id, {}).get("foldSubscription", by_default))
