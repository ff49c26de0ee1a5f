"""The proxy writes to the index a moment after each request. A command has it write that before reading."""

from launchers import daemon


def save_pending() -> daemon.Proxy | None:
    """Returns the proxy, if one runs."""
    if proxy := daemon.find_proxy():
        proxy.ask("POST", "save")
    return proxy
