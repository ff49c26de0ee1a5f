"""The one place that reaches into mitmproxy's HTTP layer, which cannot send a request twice by itself."""

from collections.abc import Callable

from mitmproxy import http
from mitmproxy.proxy import events, layer
from mitmproxy.proxy.layers.http import HttpLayer, HttpStream
from mitmproxy.proxy.layers.http._events import RequestEndOfMessage, RequestHeaders

_RESEND = "hctx.resend"


def resend_if(flow: http.HTTPFlow, decide: Callable[[], bool]) -> None:
    """`decide` sees each reply that was not streamed. If it returns True, the request goes out again."""
    flow.metadata[_RESEND] = decide


def names_its_target(flow: http.HTTPFlow) -> bool:
    """Whether the request line held a whole URL, as one for a proxy does. mitmproxy hides that from hooks."""
    return bool(getattr(flow.request, "_hctx_absolute", False))


class ResendingStream(HttpStream):
    def state_wait_for_request_headers(self, event: RequestHeaders) -> layer.CommandGenerator[None]:
        event.request._hctx_absolute = bool(event.request.host)  # type: ignore[attr-defined]
        yield from super().state_wait_for_request_headers(event)

    def send_response(self, already_streamed: bool = False) -> layer.CommandGenerator[None]:
        decide = self.flow.metadata.get(_RESEND)
        if already_streamed or not decide or not decide():
            yield from super().send_response(already_streamed)
            return
        # The request hook runs again first, which lets the upstream connection finish its reply.
        self.flow.response = None
        self.server_state = self.state_wait_for_response_headers
        self.request_body_buf += self.flow.request.raw_content or b""
        yield from self.state_consume_request_body(RequestEndOfMessage(self.stream_id))


class ResendingLayer(HttpLayer):
    def make_stream(self, stream_id: int) -> layer.CommandGenerator[None]:
        self.streams[stream_id] = ResendingStream(self.context.fork(), stream_id)
        yield from self.event_to_child(self.streams[stream_id], events.Start())


class Streams:
    """Swaps in our HTTP layer wherever mitmproxy chose its own."""

    def next_layer(self, nextlayer: layer.NextLayer) -> None:
        chosen = nextlayer.layer
        if type(chosen) is HttpLayer:
            nextlayer.context.layers.remove(chosen)
            nextlayer.layer = ResendingLayer(nextlayer.context, chosen.mode)
