"""Which hosts are decrypted, and the proxy auto-configuration file that names them."""

import json
import logging
from collections.abc import Callable

from mitmproxy import ctx, http
from mitmproxy.connection import Client

from ca.authority import Authority, key_file, load
from hctx_addons.guard import is_addressed_to_us
from hctx_addons.launches import Launches
from hctx_core import HctxError
from hctx_core.clients import CLIENTS
from hctx_core.clients.hosts import MODEL_HOSTS, is_within
from hctx_core.config import Config
from hctx_core.proxy.upstream import proxy_address

logger = logging.getLogger(__name__)

_PAC = """\
function FindProxyForURL(url, host) {{
  var models = {hosts};
  for (var i = 0; i < models.length; i++)
    if (dnsDomainIs("." + host.toLowerCase(), "." + models[i])) return {ours};
  return {otherwise};
}}
"""
_PAC_WORDS = {"http": "PROXY", "https": "HTTPS", "socks5": "SOCKS5", "socks5h": "SOCKS5"}


class Interception:
    def __init__(self, config: Callable[[], Config], launches: Launches) -> None:
        self._config, self._launches = config, launches
        self._stamp = 0
        self._authority: Authority | None = None

    def decrypts(self, client: Client, host: str) -> bool:
        launch = self._launches.on(client)
        return is_within(host, launch.hosts if launch else self._usual_hosts()) and self._covers(host)

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        if not (is_addressed_to_us(flow) and flow.request.path.partition("?")[0] == "/proxy.pac"):
            return
        otherwise = "DIRECT"
        if upstream := self._config()["compression.upstreamProxy"]:
            host, port = proxy_address(upstream)
            otherwise = f"{_PAC_WORDS.get(upstream.partition(':')[0], 'SOCKS')} {host}:{port}"
        script = _PAC.format(
            hosts=json.dumps(list(filter(self._covers, self._usual_hosts()))),
            ours=json.dumps(f"PROXY {flow.request.host_header}; {otherwise}"),
            otherwise=json.dumps(otherwise),
        )
        flow.response = http.Response.make(200, script, {"content-type": "application/x-ns-proxy-autoconfig"})

    def _usual_hosts(self) -> list[str]:
        """For a client that we did not launch. A subscription's host may be a web site, so it is opt-in."""
        config = self._config()
        opted_in = (c for c in CLIENTS if config.named("clients").get(c.id, {}).get("foldSubscription"))
        plans = (host for client in opted_in if client.subscription for host in client.subscription.hosts)
        return [*MODEL_HOSTS, *config["compression.extraHosts"], *plans]

    def _covers(self, host: str) -> bool:
        """Follows `hctx ca rotate` without a restart."""
        try:
            if (stamp := key_file().stat().st_mtime_ns) != self._stamp:
                self._stamp, self._authority = stamp, None
                self._authority = load()
                ctx.master.addons.get("tlsconfig").configure({"confdir"})
        except (OSError, HctxError):
            logger.warning("The CA cannot be read, so %s is not decrypted", host)
            return False
        return bool(self._authority and self._authority.covers(host))
