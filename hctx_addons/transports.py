"""Declines the transports that leave the history on the server, for clients known to send it all instead."""

from collections.abc import Callable
from contextlib import suppress

from mitmproxy import http

from hctx_addons import bodies
from hctx_addons.caller import caller_of, client_of
from hctx_addons.engine.wire import endpoint_at
from hctx_addons.engine.wire.body import load
from hctx_addons.refusal import json_reply, refusal
from hctx_core.config import Config

_NO_WEBSOCKET = "history can be folded only over HTTP, which this client falls back to"
_NO_THREADS = {
    "type": "invalid_request_error",
    "message": "HyperContext folds history, so it needs all of it with each request.",
    "details": {"error_code": "thread_unsupported_request"},
}


class Transports:
    def __init__(self, config: Callable[[], Config]) -> None:
        self._config = config

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        wants_websocket = flow.request.headers.get("upgrade", "").lower() == "websocket"
        if wants_websocket and self._declines(flow, "websocket"):
            flow.response = refusal(426, _NO_WEBSOCKET)

    def request(self, flow: http.HTTPFlow) -> None:
        request = flow.request
        if "message-threads" in request.headers.get("anthropic-beta", "") and self._declines(flow, "threads"):
            with suppress(ValueError, AttributeError, RecursionError):
                content = bodies.of_request(request)
                if b'"thread"' in content and load(content).get("thread"):
                    flow.response = json_reply(400, {"type": "error", "error": _NO_THREADS})

    def _declines(self, flow: http.HTTPFlow, transport: str) -> bool:
        client, config = client_of(flow.request), self._config()
        return bool(
            flow.response is None
            and client
            and transport in client.falls_back_from
            and endpoint_at(flow.request.path)
            and config["compression.enabled"]
            and not caller_of(flow).untouched
        )
