"""`proxy.json`: it tells the user's other processes where the proxy runs, and the token that it asks for."""

import json
import os
import sys
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from hctx_core import HctxError, home

TOKEN_HEADER = "x-hctx-token"
TOKEN_VARIABLE = "HYPERCONTEXT_TOKEN"
OWN_ROUTES = "/hctx/"
DASHBOARD = "/dashboard/"
RELAY = "/bili/"  # followed by a provider's URL


class ProxyRecord(NamedTuple):
    pid: int
    started: float  # tells this process from a later one with its pid
    host: str
    port: int
    token: str
    instance: str  # a secret that only the real proxy can answer with

    def is_running(self) -> bool:
        """A record left by a killed proxy may name a pid that another program has now."""
        import psutil

        try:
            starts = start_of(self.pid), psutil.Process(self.pid).create_time()  # 0.1.0 wrote the second
            return any(abs(start - self.started) < 2 for start in starts)
        except psutil.Error:
            return False

    @property
    def url(self) -> str:
        return url_of(self.host, self.port)


def start_of(pid: int) -> float:
    """When the process started, on a scale that stays put when the clock is set."""
    import psutil

    # Linux counts from the boot, whose time moves with the clock.
    return psutil.Process(pid).create_time() - (psutil.boot_time() if sys.platform == "linux" else 0)


def url_of(host: str, port: int) -> str:
    """Where this machine reaches a proxy that listens on `host`."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@lru_cache(maxsize=64)  # the proxy asks several times for each request
def is_loopback(host: str) -> bool:
    import ipaddress

    try:
        address = ipaddress.ip_address(host.strip("[]").partition("%")[0])
    except ValueError:
        return host.lower().rstrip(".") == "localhost"
    return bool((getattr(address, "ipv4_mapped", None) or address).is_loopback)


def chosen_token(host: str) -> str | None:
    """The token that the user set. Other machines can reach a proxy off loopback, so that one needs it."""
    token = os.environ.get(TOKEN_VARIABLE)
    if token and not (len(token) >= 16 and token.isascii() and token.isprintable() and " " not in token):
        raise HctxError(f"{TOKEN_VARIABLE} must be at least 16 ASCII characters, without spaces")
    if not token and not is_loopback(host):
        raise HctxError(
            f"compression.host is {host}, which other machines can reach. "
            f"Set {TOKEN_VARIABLE} to a long secret, or run: hctx config set compression.host 127.0.0.1"
        )
    return token or None


def record_file() -> Path:
    return home.state_folder() / "proxy.json"


def read_record() -> ProxyRecord | None:
    try:
        return ProxyRecord(**json.loads(record_file().read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def write_record(record: ProxyRecord) -> None:
    home.write_private(record_file(), json.dumps(record._asdict()).encode())
