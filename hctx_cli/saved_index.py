"""The proxy writes its ledger a moment after each request. A command first asks for the rest."""

from launchers import daemon


def save_pending() -> daemon.Proxy | None:
    """Returns the proxy, if one runs."""
    if proxy := daemon.find_proxy():
        proxy.ask("POST", "save")
    return proxy
