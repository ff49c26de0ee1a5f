"""Stopping the proxy, for `hctx stop`, `start --restart` and `uninstall`."""

from hctx_cli.progress import tell


def stop_proxy() -> bool:
    """Returns whether a proxy was running."""
    from launchers import daemon

    if proxy := daemon.find_proxy():
        daemon.stop(proxy, lambda count: tell(f"Waiting for the replies in flight ({count}) to finish…"))
    return proxy is not None
