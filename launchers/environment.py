"""The variables that lead a client to the proxy."""

import sys
from collections.abc import Mapping
from pathlib import Path

from ca.bundle import ROOT_VARIABLES
from hctx_core.proxy.launch import PATH_PREFIX, PROXY_USER, Launch
from hctx_core.proxy.record import RELAY
from hctx_core.proxy.upstream import exempts

PROXY_VARIABLES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY")
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def relayed_url(url: str, launch: Launch, proxy_url: str) -> str:
    return f"{proxy_url}{PATH_PREFIX}{launch.id}{RELAY}{url}"


def route_variables(launch: Launch, proxy_url: str, bundle: Path | None) -> dict[str, str]:
    """With a CA bundle, they send HTTPS through us. Without, they only exempt us from the user's proxy."""
    upstream = launch.upstream
    # A model host in the user's NO_PROXY must still come to us. We then connect to it directly.
    skipped = [e for e in upstream.exemptions if not any(exempts(e, host, 443) for host in launch.hosts)]
    own_host = proxy_url.removeprefix("http://").rpartition(":")[0].strip("[]")
    no_proxy = ",".join(dict.fromkeys([*skipped, *_LOOPBACK, own_host]))
    if bundle is None:
        has_proxy = upstream.https_proxy or upstream.http_proxy
        return _both_cases({"NO_PROXY": no_proxy}) if has_proxy and "*" not in skipped else {}
    ours = proxy_url.replace("://", f"://{PROXY_USER}:{launch.id}@")
    return _both_cases({"HTTPS_PROXY": ours, "NO_PROXY": no_proxy}) | dict.fromkeys(
        ROOT_VARIABLES, str(bundle)
    )


def enclosing_launch(environment: Mapping[str, str]) -> str:
    """When an agent runs `hctx launch` inside another launch, the outer one's id, read from HTTPS_PROXY."""
    return environment.get("HTTPS_PROXY", "").partition(f"://{PROXY_USER}:")[2].partition("@")[0]


def _both_cases(variables: dict[str, str]) -> dict[str, str]:
    """Programs differ on whether https_proxy or HTTPS_PROXY wins. On Windows they are one variable."""
    lower = {name.lower(): value for name, value in variables.items()}
    return variables if sys.platform == "win32" else variables | lower
