"""The catalogue of clients, as data. Hooks import this, so it loads nothing heavy."""

from hctx_core.clients.catalogue import CLIENTS
from hctx_core.clients.client import DEFAULT_OUTPUT_CAP, Client

__all__ = ["CLIENTS", "DEFAULT_OUTPUT_CAP", "Client", "find_client"]


def find_client(client_id: str) -> Client | None:
    return next((client for client in CLIENTS if client.id == client_id), None)
