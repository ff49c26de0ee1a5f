"""One request of the client's on its way through mitmproxy, however often the provider is asked for it."""

import logging

from mitmproxy import http

from hctx_addons import bodies
from hctx_addons.engine import Attempt, reasons
from hctx_addons.engine.wire.body import NOT_UNDERSTOOD
from hctx_addons.engine.wire.replies import usage_in
from hctx_addons.streams import Sequel
from hctx_core.pricing.usage import Usage

logger = logging.getLogger(__name__)


class Relay:
    def __init__(self, flow: http.HTTPFlow, attempt: Attempt) -> None:
        self.flow, self._first = flow, attempt
        self._as_sent = flow.request.raw_content, flow.request.headers.fields
        self._stream_begun = False
        self._decoder: bodies.Decoder | None = None
        self._send(attempt)

    def _send(self, attempt: Attempt) -> None:
        self.attempt, self.is_booked, self._heard = attempt, False, bytearray()
        self._first_refusal: http.Response | None = None
        self._put_body()

    def _put_body(self) -> None:
        request = self.flow.request
        request.raw_content, request.headers.fields = self._as_sent
        if body := self.attempt.body:
            request.content = body  # in the client's own content encoding
        if self.attempt.request.continued and "x-initiator" in request.headers:
            request.headers["x-initiator"] = "agent"  # Copilot bills each request that the user starts

    def expect(self, reply: http.Response) -> None:
        """The reply's headers have come: stream it, unless we may have to act on it whole."""
        attempt = self.attempt
        if reply.status_code >= 300:
            reply.stream = not (attempt.rounds or self.may_be_refused())
            return
        attempt.accepted()
        kind = reply.headers.get("content-type", "")
        if not attempt.rounds:
            reply.stream = self._listen
        elif "event-stream" in kind or (attempt.request.body.get("stream") and "json" not in kind):
            self._join_stream(reply)

    def _listen(self, chunk: bytes) -> bytes:
        if len(self._heard) < bodies.MOST_BYTES:
            self._heard += chunk
        return chunk

    def _join_stream(self, reply: http.Response) -> None:
        try:
            self._decoder = bodies.Decoder(reply.headers.get("content-encoding", ""))
        except ValueError:
            self.attempt.rounds, reply.stream = None, self._listen
            return
        # A later round may continue the stream, so this reply's length and encoding will not hold.
        reply.headers.pop("content-encoding", None)
        reply.headers.pop("content-length", None)
        reply.headers["transfer-encoding"] = "chunked"
        self._stream_begun, reply.stream = True, self._joined

    def _joined(self, chunk: bytes) -> list[bytes]:
        """An exception here would hang the client, and an empty chunk would end its stream."""
        assert self.attempt.rounds and self._decoder
        try:
            shown = self.attempt.rounds.reply.feed(self._listen(self._decoder.feed(chunk)))
        except ValueError:
            return []
        return [shown] if shown else []

    def may_be_refused(self) -> bool:
        """Whether the reply is an error that another form of the request might not get."""
        return bool(self.flow.response and self.attempt.may_send_again(self.flow.response.status_code))

    def step_down(self) -> bool:
        """Call it if `may_be_refused`. True if the request now has another body to try."""
        refusal = self.flow.response
        assert refusal
        self._first_refusal = self._first_refusal or refusal
        if self.attempt.refused(refusal.status_code, self.content()):
            self._put_body()
            return True
        if self.attempt.outgrew_window():
            # "Too long" would make the client drop its history, and hide what was really wrong.
            self.flow.response = self._first_refusal
        return False

    def go_on(self, sequel: Sequel) -> bool:
        """After a reply that could call our tools: ask again with their answers, or finish it.

        True if it is finished, and had hidden rounds.
        """
        assert self.attempt.rounds and self.flow.response
        joined, reply = self.attempt.rounds.reply, self.flow.response
        if reply.stream:
            sequel.more = joined.end_stream()
        elif self._stream_begun:
            sequel.more = joined.fail_stream(reply.status_code, self.content())
            return False
        elif reply.status_code < 300:
            joined.take_whole(self.content())
        else:
            return False
        if joined.goes_on:
            self._send(self.attempt.next_round())
            sequel.ask_again = True
        elif joined.is_ours:
            if reply.stream:
                sequel.more += joined.close_stream()
            else:
                reply.content = joined.whole()
            self.attempt.end_rounds()
            return True
        return False

    def give_up(self, sequel: Sequel) -> None:
        """Recovers from a fault of ours. Calls of our tools must not reach a client that lacks them."""
        rounds = self.attempt.rounds
        if not (rounds and rounds.reply.is_ours):
            return
        if self._stream_begun:  # what was sent cannot be taken back; clients ask again after an error
            sequel.more += rounds.reply.fail_stream(500, f"HyperContext: {reasons.OUR_FAULT}".encode())
            return
        self._first.fall_back(reasons.OUR_FAULT)
        self._send(self._first)
        sequel.ask_again = True

    def content(self) -> bytes:
        """The present reply's body, or what came of it; nothing if it cannot be decoded."""
        reply = self.flow.response
        try:
            encoding = reply.headers.get("content-encoding", "") if reply else ""
            return bodies.decoded((reply and reply.raw_content) or bytes(self._heard), encoding)
        except ValueError:
            return b""

    def usage(self, content: bytes) -> tuple[Usage | None, list[Usage]]:
        try:
            return usage_in(self.attempt.request.wire, content)
        except NOT_UNDERSTOOD:
            logger.warning("The usage in a reply from %s could not be read", self.attempt.request.origin)
            return None, []

    def close(self) -> None:
        """Let go of the bodies. A flow is part of cycles, and so lives until a full garbage collection."""
        self.flow.request.raw_content = b""
        if self.flow.response and self.flow.response.stream:
            self.flow.response.stream = True  # in place of our method, which holds this relay
