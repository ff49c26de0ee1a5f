"""Routes `/bili/<full upstream URL>` to that URL."""

import re
from functools import lru_cache

from mitmproxy import http
from mitmproxy.net.http.url import hostport, parse

from hctx_addons.guard import is_addressed_to_us
from hctx_addons.refusal import refusal
from hctx_core.proxy.record import OWN_ROUTES, RELAY

# Some clients fold the `//` of a URL within a path into one slash.
_ROUTE = re.compile(rf"{RELAY}(?:(anthropic|openai|responses)/)?(https?):/+(.+)")
_WIRE_NAMES = {"anthropic": "anthropic", "openai": "chat", "responses": "responses"}
_HINT = "hctx.wire"


def wire_hint(flow: http.HTTPFlow) -> str | None:
    return flow.metadata.get(_HINT)


@lru_cache(maxsize=64)
def _address(scheme: str, authority: str) -> tuple[str, int] | None:
    try:
        _, host, port, _ = parse(f"{scheme}://{authority}")
        return host.decode("idna"), port
    except ValueError:
        return None


class BaseUrl:
    def requestheaders(self, flow: http.HTTPFlow) -> None:
        request = flow.request
        if not is_addressed_to_us(flow) or request.path.startswith(OWN_ROUTES):
            return
        route = _ROUTE.fullmatch(request.path)
        if route is None:
            usage = f"the base URL is {RELAY} followed by the provider's full URL"
            flow.response = refusal(404, f"{usage}. For the dashboard, run: hctx dashboard")
            return
        hint, scheme, rest = route.groups()
        # Only the origin is parsed: parsing tidies a path, and a gateway may mind.
        authority, path = re.split(r"/|(?=\?)|$", rest, maxsplit=1)
        if not (rest.isascii() and (address := _address(scheme, authority))):
            flow.response = refusal(400, f"what follows {RELAY} is not a valid URL")
            return
        request.scheme, request.path = scheme, f"/{path}"
        request.data.host, request.data.port = address
        request.host_header = hostport(scheme, *address)
        flow.metadata[_HINT] = _WIRE_NAMES.get(hint)
