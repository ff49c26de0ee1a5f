"""A real proxy that leaves nothing behind."""

import json
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from hctx_cli.scratch_home import scratch_home
from hctx_core import home
from hctx_core.config import Config
from launchers import daemon


@contextmanager
def scratch_proxy() -> Iterator[daemon.Proxy]:
    """While it runs, this process uses the proxy's scratch home too."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        written = {"compression": {"port": probe.getsockname()[1]}}
    with scratch_home():
        home.write_private(home.config_file(), json.dumps(written).encode())
        proxy, _ = daemon.start(Config(written))
        try:
            yield proxy
        finally:
            daemon.stop(proxy, on_waiting=lambda count: None)
