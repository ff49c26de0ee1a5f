"""Changes to mitmproxy's HTTP layer, which by itself asks upstream only once."""

import asyncio
from dataclasses import dataclass

from mitmproxy import connection, ctx, http
from mitmproxy.proxy import commands, events, layer
from mitmproxy.proxy.layers.http import HttpLayer, HttpStream, SendHttp
from mitmproxy.proxy.layers.http._events import RequestData, RequestEndOfMessage, RequestHeaders, ResponseData

from hctx_addons.headers import QuickHeaders

_WATCHED, _HELD = "hctx.watched", "hctx.held"
_READ_BYTES = 2**20


def watch(flow: http.HTTPFlow) -> None:
    """Have the hook `upstream_done` called whenever a reply to this flow has arrived in full."""
    flow.metadata[_WATCHED] = True


def hold(flow: http.HTTPFlow) -> None:
    """Have the whole body read before the hook `request`, however large it is."""
    flow.metadata[_HELD], flow.request.stream = True, False


def names_its_target(flow: http.HTTPFlow) -> bool:
    """Whether the request line held a whole URL, as one for a proxy does. mitmproxy hides that from hooks."""
    return bool(getattr(flow.request, "_hctx_absolute", False))


@dataclass
class Sequel:
    """What an addon wants done after a reply."""

    flow: http.HTTPFlow
    ask_again: bool = False  # with the flow's request as it is now
    more: bytes = b""  # for the client's stream, if one has begun


@dataclass
class UpstreamDoneHook(commands.StartHook):
    sequel: Sequel


class ResendingStream(HttpStream):
    _stream_begun = False

    def state_wait_for_request_headers(self, event: RequestHeaders) -> layer.CommandGenerator[None]:
        event.request._hctx_absolute = bool(event.request.host)  # type: ignore[attr-defined]
        event.request.headers = QuickHeaders(event.request.headers.fields)
        yield from super().state_wait_for_request_headers(event)

    def check_body_size(self, request: bool) -> layer.CommandGenerator[bool]:
        if request and _HELD in self.flow.metadata:
            return False
        return (yield from super().check_body_size(request))

    def start_request_stream(self) -> layer.CommandGenerator[None]:
        if self.flow.response:  # refused; mitmproxy would raise, and leave the client waiting
            self.client_state = self.state_consume_request_body
        else:
            yield from super().start_request_stream()

    def state_consume_request_body(self, event: events.Event) -> layer.CommandGenerator[None]:
        if not (self.flow.response and isinstance(event, RequestData)):  # a refused body is not kept
            yield from super().state_consume_request_body(event)

    def start_response_stream(self) -> layer.CommandGenerator[None]:
        if not self._stream_begun:
            yield from super().start_response_stream()
        self._stream_begun, self.server_state = True, self.state_stream_response_body

    def send_response(self, already_streamed: bool = False) -> layer.CommandGenerator[None]:
        sequel = Sequel(self.flow)
        if _WATCHED in self.flow.metadata:
            yield UpstreamDoneHook(sequel)
        if sequel.more and self._stream_begun:
            yield SendHttp(ResponseData(self.stream_id, sequel.more), self.context.client)
        if not sequel.ask_again:
            yield from super().send_response(self._stream_begun)
        elif not (yield from self.check_killed(True)):
            yield from self._ask_again()

    def _ask_again(self) -> layer.CommandGenerator[None]:
        self.flow.response, self.server_state = None, self.state_wait_for_response_headers
        if (yield from self.make_server_connection()):
            request, server = self.flow.request, self.context.server
            yield SendHttp(RequestHeaders(self.stream_id, request, end_stream=False), server)
            yield SendHttp(RequestData(self.stream_id, request.raw_content or b""), server)
            yield SendHttp(RequestEndOfMessage(self.stream_id), server)


class ResendingLayer(HttpLayer):
    def make_stream(self, stream_id: int) -> layer.CommandGenerator[None]:
        self.streams[stream_id] = ResendingStream(self.context.fork(), stream_id)
        yield from self.event_to_child(self.streams[stream_id], events.Start())


class Streams:
    """Swaps in our HTTP layer wherever mitmproxy chose its own."""

    def client_connected(self, client: connection.Client) -> None:
        """mitmproxy reads 64 KB at a time and takes each piece through all its layers, so we read more."""
        handler = ctx.master.addons.get("proxyserver").connections[client.id]
        reader = handler.transports[client].reader
        reader.read = lambda _: asyncio.StreamReader.read(reader, _READ_BYTES)

    def next_layer(self, nextlayer: layer.NextLayer) -> None:
        chosen = nextlayer.layer
        if type(chosen) is HttpLayer:
            nextlayer.context.layers.remove(chosen)
            nextlayer.layer = ResendingLayer(nextlayer.context, chosen.mode)
