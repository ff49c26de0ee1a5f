"""Serves the dashboard, and the route behind `hctx dashboard`."""

import asyncio
import logging
import re
from collections.abc import Callable
from typing import Any

from mitmproxy import http
from mitmproxy.connection import Client

from hctx_addons.dashboard.access import SIGNED_IN_SECONDS, Access
from hctx_addons.dashboard.purges import Purges
from hctx_addons.guard import is_addressed_to_us, is_for_a_browser
from hctx_addons.peers import is_the_users
from hctx_addons.refusal import json_reply
from hctx_addons.upkeep import Upkeep
from hctx_core import HctxError
from hctx_core.config import Config
from hctx_core.proxy.record import DASHBOARD, OWN_ROUTES, ProxyRecord
from hctx_core.text import well_formed

logger = logging.getLogger(__name__)

_PLACE = re.compile(rf"({DASHBOARD}(?:\w+/)?)(.*)", re.S)
_COOKIE, _LANGUAGE_COOKIE = "hctx_visit", "hctx_language"
_STATIC = {
    "style.css": "text/css",
    "script.js": "text/javascript",
    "follow.js": "text/javascript",
    "locked.js": "text/javascript",
}
_HEADERS = {
    # Stored text is escaped. Should any slip through, it could still neither run nor fetch anything.
    "content-security-policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


class Dashboard:
    def __init__(self, config: Callable[[], Config], record: ProxyRecord, upkeep: Upkeep) -> None:
        self._config, self._record, self._upkeep = config, record, upkeep
        self._access = Access()
        self._purges = Purges()
        self._is_the_users: dict[str, bool] = {}  # by connection

    async def requestheaders(self, flow: http.HTTPFlow) -> None:
        if not is_addressed_to_us(flow):
            return
        request, ours = flow.request, {"instance": self._record.instance}
        if is_for_a_browser(request):
            # In a thread, so that neither a page nor the import of its libraries holds up a stream.
            flow.response = await asyncio.to_thread(self._browse, request, flow.client_conn)
            flow.response.headers.update(_HEADERS)
        elif (request.method, request.path) == ("POST", f"{OWN_ROUTES}dashboard"):
            flow.response = json_reply(200, ours | {"link": self._record.url + self._access.new_link()})

    def client_disconnected(self, client: Client) -> None:
        self._is_the_users.pop(client.id, None)

    def _browse(self, request: http.Request, client: Client) -> http.Response:
        if not (place := _PLACE.fullmatch(request.path.partition("?")[0])):
            return _redirect(DASHBOARD)
        folder, name = place.groups()
        if (is_own := self._is_the_users.get(client.id)) is None:
            is_own = self._is_the_users[client.id] = is_the_users(client)
        cookies, ticket = request.cookies.get_all(_COOKIE), request.query.get("ticket")
        if ticket and (cookie := self._access.enter(folder, ticket, cookies, is_own)):
            terms = f"Path={folder}; Max-Age={SIGNED_IN_SECONDS}; HttpOnly; SameSite=Lax"
            return _redirect(folder, f"{_COOKIE}={cookie}; {terms}")
        admitted = self._access.admits(folder, cookies, is_own)
        if ticket and admitted:
            return _redirect(folder)
        # SameSite does not stop a page on another port of this host from posting with our cookie.
        if request.method != "GET" and request.headers.get("origin") != f"http://{request.host_header}":
            admitted = False
        return self._page(request, name, admitted)

    def _page(self, request: http.Request, name: str, admitted: bool) -> http.Response:
        from hctx_addons.dashboard import pages, rendering

        query = {key: well_formed(value) for key, value in request.query.items()}
        wished = query.pop("language", "")
        language = rendering.language_for(
            wished or request.cookies.get(_LANGUAGE_COOKIE) or request.headers.get("accept-language", "")
        )

        def html(status: int, template: str, **values: Any) -> http.Response:
            text = rendering.render(template, language, page=name, query=query, **values)
            return _reply(status, text, "text/html")

        if name in _STATIC:
            return _reply(200, rendering.static(name), _STATIC[name])
        if not admitted:
            return html(403, "locked")
        if not (gather := pages.PAGES.get((request.method, name))):
            return html(404, "problem", message="There is no such page.")
        try:
            if name != "version" and not self._purges.any_running():  # a purge holds the index's lock
                self._upkeep.save_all()
            answer = gather(pages.Asked(query, self._config(), self._purges))
            if isinstance(answer, pages.Redirect):
                return _redirect(answer.target)
            if isinstance(answer, pages.Raw):
                kind = "text/plain; charset=utf-8" if answer.is_text else "application/octet-stream"
                return http.Response.make(200, answer.content, {"content-type": kind})
            reply = html(200, answer[0], **answer[1])
        except HctxError as error:
            return html(404, "problem", message=str(error))
        except Exception:
            logger.exception("A dashboard page failed")
            return html(500, "problem", message="This page failed. The proxy's log says why.")
        if wished:
            reply.headers["set-cookie"] = f"{_LANGUAGE_COOKIE}={language}; Path={DASHBOARD}; Max-Age=31536000"
        return reply


def _reply(status: int, text: str, media_type: str) -> http.Response:
    content = text.encode(errors="replace")
    return http.Response.make(status, content, {"content-type": f"{media_type}; charset=utf-8"})


def _redirect(target: str, cookie: str = "") -> http.Response:
    return http.Response.make(303, b"", {"location": target} | ({"set-cookie": cookie} if cookie else {}))
