"""Keeps out web pages, and anyone on another machine who lacks the token."""

import base64
import hmac
from collections.abc import Mapping

from mitmproxy import http
from mitmproxy.connection import Client

from hctx_addons import streams
from hctx_addons.launches import registered_for
from hctx_addons.refusal import refusal
from hctx_core.proxy.record import DASHBOARD, OWN_ROUTES, TOKEN_HEADER, ProxyRecord, is_loopback

_ADDRESSED_TO_US = "hctx.addressed"
_WEB_SCHEMES = ("http", "https")  # or none: a sandboxed frame sends "null". Electron has schemes of its own.


def is_addressed_to_us(flow: http.HTTPFlow) -> bool:
    """A base URL or one of our own routes, rather than a request that we are to pass on as a proxy."""
    return flow.response is None and _ADDRESSED_TO_US in flow.metadata


def is_for_a_browser(request: http.Request) -> bool:
    """A page of the dashboard, or the bare address that `hctx start` prints."""
    wants_a_page = request.method == "GET" and "text/html" in request.headers.get("accept", "")
    return request.path.startswith(DASHBOARD) or (request.path == "/" and wants_a_page)


def from_web_page(headers: Mapping[str, str]) -> bool:
    if "origin" in headers:
        return headers["origin"].partition("://")[0].lower() in _WEB_SCHEMES or "://" not in headers["origin"]
    # A link, a frame or an image sends no Origin. A page that we relayed would share our origin.
    return headers.get("sec-fetch-dest", "empty") != "empty" or (
        headers.get("sec-fetch-mode") == "no-cors" and headers.get("sec-fetch-site", "none") != "none"
    )


class Guard:
    def __init__(self, record: ProxyRecord) -> None:
        self._record = record
        self._tunnels: set[str] = set()

    def http_connect(self, flow: http.HTTPFlow) -> None:
        if self._has_token(flow.request.headers) or _is_local(flow):
            self._tunnels.add(flow.client_conn.id)
        else:
            flow.response = _needs_token(407)

    def client_disconnected(self, client: Client) -> None:
        self._tunnels.discard(client.id)

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        request = flow.request
        has_token = self._has_token(request.headers)
        if flow.client_conn.id in self._tunnels:
            return
        names_us = is_loopback(request.host) or request.host in (
            self._record.host,
            flow.client_conn.sockname[0],
        )
        proxied = streams.names_its_target(flow) and not (names_us and request.port == self._record.port)
        if not (has_token or _is_local(flow)):
            flow.response = _needs_token(407 if proxied else 401)
        elif proxied:
            return
        elif not (names_us or has_token):
            flow.response = refusal(403, "the Host header names another machine")
        # The dashboard is for a browser, and checks a cookie of its own.
        elif from_web_page(request.headers) and not is_for_a_browser(request):
            flow.response = refusal(403, "web pages may not use this proxy")
        elif request.path.startswith(OWN_ROUTES) and not has_token:
            flow.response = _needs_token(401)
        else:
            flow.metadata[_ADDRESSED_TO_US] = True

    def _has_token(self, headers: http.Headers) -> bool:
        """Takes the token out, so that it never goes upstream."""
        offered = [headers.pop(TOKEN_HEADER, "").encode(errors="replace")]
        scheme, _, credentials = headers.pop("proxy-authorization", "").partition(" ")
        if scheme.lower() == "basic":
            try:
                offered.append(base64.b64decode(credentials).partition(b":")[2])
            except ValueError:
                return False
        return any(hmac.compare_digest(token, self._record.token.encode()) for token in offered)


def _is_local(flow: http.HTTPFlow) -> bool:
    """A launch is always of this machine, also when it reaches us by the address that others use."""
    return is_loopback(flow.client_conn.peername[0]) or registered_for(flow) is not None


def _needs_token(status: int) -> http.Response:
    reply = refusal(status, f"this needs the proxy's token, in the {TOKEN_HEADER} header")
    if status == 407:
        reply.headers["proxy-authenticate"] = 'Basic realm="HyperContext"'
    return reply
