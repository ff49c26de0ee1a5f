"""Goes upstream as the client's own shell would have: through its proxy, and trusting its roots."""

import base64
import os
from collections.abc import Callable
from functools import cached_property, lru_cache
from urllib.parse import unquote, urlsplit

from mitmproxy import http, tls
from mitmproxy.connection import Client
from OpenSSL import SSL

from ca import authority
from ca.bundle import upstream_roots
from hctx_addons.launches import Launches
from hctx_addons.refusal import refusal
from hctx_addons.socks_bridge import SOCKS_HEADER, SocksBridge
from hctx_core import HctxError
from hctx_core.config import Config
from hctx_core.proxy.upstream import Upstream, proxy_address, read_upstream


class Chaining:
    def __init__(self, config: Callable[[], Config], launches: Launches, own_url: str) -> None:
        self._config, self._launches, self._own_url = config, launches, own_url
        self._bridge = SocksBridge()
        self._environment = dict(os.environ)  # a plain one is quicker to ask
        self._proxies: dict[str, str] = {}  # by client connection, for its request in flight

    async def http_connect(self, flow: http.HTTPFlow) -> None:
        await self._choose(flow, secure=flow.request.port != 80)

    async def requestheaders(self, flow: http.HTTPFlow) -> None:
        await self._choose(flow, secure=flow.request.scheme == "https")

    def http_connect_upstream(self, flow: http.HTTPFlow) -> None:
        proxy = self._proxies.get(flow.client_conn.id, "")
        parts = urlsplit(proxy)
        if proxy.startswith("socks"):
            flow.request.headers[SOCKS_HEADER] = proxy
        elif parts.username:
            credentials = f"{unquote(parts.username)}:{unquote(parts.password or '')}".encode()
            flow.request.headers["Proxy-Authorization"] = f"Basic {base64.b64encode(credentials).decode()}"

    def tls_start_server(self, start: tls.TlsData) -> None:
        """mitmproxy has one set of roots for all. OpenSSL takes them from the context, which we can swap."""
        launch = self._launches.on(start.context.client)
        assert start.ssl_conn
        start.ssl_conn.set_context(_trusting(launch.upstream.roots if launch else self._own_roots))

    def client_disconnected(self, client: Client) -> None:
        self._proxies.pop(client.id, None)

    async def _choose(self, flow: http.HTTPFlow, secure: bool) -> None:
        if flow.response:
            return
        try:
            proxy = self._upstream(flow.client_conn).proxy_for(flow.request.host, flow.request.port, secure)
        except HctxError as error:
            flow.response = refusal(502, str(error))
            return
        self._proxies[flow.client_conn.id] = proxy
        if proxy.startswith("socks"):
            flow.server_conn.via = ("http", await self._bridge.address())
        elif proxy:
            flow.server_conn.via = ("https" if proxy.startswith("https:") else "http", proxy_address(proxy))
        else:
            flow.server_conn.via = None

    def _upstream(self, client: Client) -> Upstream:
        if launch := self._launches.on(client):
            return launch.upstream
        # Read anew each time: the system's proxy is switched on and off while we run.
        return read_upstream(self._environment, self._own_url, self._config()["compression.upstreamProxy"])

    @cached_property
    def _own_roots(self) -> str:
        return str(upstream_roots(os.environ, authority.load()))


@lru_cache(maxsize=16)
def _trusting(roots: str) -> SSL.Context:
    context = SSL.Context(SSL.TLS_CLIENT_METHOD)
    context.set_verify(SSL.VERIFY_PEER)
    context.load_verify_locations(roots)
    return context
