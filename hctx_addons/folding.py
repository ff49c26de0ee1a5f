"""Folds model requests, steps down to plainer forms if one is refused, and counts what each cost."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator
from email.utils import parsedate_to_datetime

from mitmproxy import http

from hctx_addons import bodies, streams
from hctx_addons.base_url import wire_hint
from hctx_addons.caller import caller_of
from hctx_addons.rewrite import accounting
from hctx_addons.rewrite.request import ModelRequest
from hctx_addons.rewrite.rewriter import UNKNOWN_FORMAT, Outgoing, Rewriter
from hctx_addons.upkeep import Upkeep
from hctx_addons.wire import endpoint_at
from hctx_addons.wire.replies import usage_in
from hctx_core.config import Config

logger = logging.getLogger(__name__)

_PASSAGE = "hctx.passage"
_REFUSALS = (400, 422)


class Passage:
    """A model request on its way through, and its reply on the way back."""

    def __init__(self, flow: http.HTTPFlow, outgoing: Outgoing) -> None:
        self.flow, self.outgoing, self.first_form = flow, outgoing, outgoing.form
        self.reply = bytearray()
        self._as_sent = flow.request.raw_content, flow.request.headers.copy()
        self._plainer: Iterator[None] = outgoing.plainer_forms()
        self._first_refusal: http.Response | None = None

    def apply(self) -> None:
        request = self.flow.request
        request.raw_content, request.headers = self._as_sent[0], self._as_sent[1].copy()
        if self.outgoing.content is not None:
            request.content = self.outgoing.content  # in the client's own content encoding

    def step_down(self) -> bool:
        """True if the request was refused and now holds a plainer form."""
        refusal = self.flow.response
        if not refusal or refusal.status_code not in _REFUSALS:
            return False
        self._first_refusal = self._first_refusal or refusal
        try:
            if next(self._plainer, False) is False:
                # "Too long" would make the client drop its history, and hide what was really wrong.
                self.flow.response = self._first_refusal if self.outgoing.outgrew_window() else refusal
                return False
        except Exception:
            logger.exception("A plainer form could not be made")
            self.outgoing.form = self.outgoing.content = None
        self.apply()
        return True

    def listen(self, chunk: bytes) -> bytes:
        if len(self.reply) < bodies.MOST_BYTES:
            self.reply += chunk
        return chunk


class Folding:
    def __init__(self, config: Callable[[], Config], rewriter: Rewriter, upkeep: Upkeep) -> None:
        self._config, self._rewriter, self._upkeep = config, rewriter, upkeep

    async def request(self, flow: http.HTTPFlow) -> None:
        request = flow.request
        if flow.response or request.method != "POST" or _PASSAGE in flow.metadata:
            return
        origin, caller = f"{request.scheme}://{request.host}", caller_of(flow)
        endpoint = endpoint_at(request.path, wire_hint(flow))
        try:
            if endpoint is None:
                raise ValueError(UNKNOWN_FORMAT)
            content = bodies.decoded(request.raw_content or b"", request.headers.get("content-encoding", ""))
        except ValueError as error:
            reason = caller.untouched or str(error)
            self._upkeep.record(
                {
                    "host": origin,
                    "reason": reason,
                    "client": caller.client,
                    "project": caller.project,
                    "session": caller.session,
                }
            )
            return
        asked = ModelRequest(
            *endpoint, origin, request.path.partition("?")[0], content, caller, _time_of(request)
        )
        # In a thread, so that one conversation's fold never holds up another's stream.
        outgoing = await asyncio.to_thread(self._rewriter.prepare, asked, self._config())
        passage = flow.metadata[_PASSAGE] = Passage(flow, outgoing)
        if outgoing.form:
            passage.apply()
            streams.resend_if(flow, passage.step_down)

    def responseheaders(self, flow: http.HTTPFlow) -> None:
        assert flow.response
        passage: Passage | None = flow.metadata.get(_PASSAGE)
        if passage is None:
            flow.response.stream = flow.response.raw_content is None
        elif not (passage.first_form and flow.response.status_code in _REFUSALS):
            flow.response.stream = passage.listen
            if flow.response.status_code < 300:
                if passage.first_form and passage.first_form != passage.outgoing.form:
                    passage.outgoing.remember(passage.first_form)
                self._note(passage.outgoing)

    def response(self, flow: http.HTTPFlow) -> None:
        passage: Passage | None = flow.metadata.pop(_PASSAGE, None)
        if passage is None or passage.outgoing.request.purpose == "count":
            return
        outgoing, reply, usage = passage.outgoing, flow.response, None
        succeeded = reply is not None and reply.status_code < 300
        if reply and succeeded:
            try:
                content = bodies.decoded(bytes(passage.reply), reply.headers.get("content-encoding", ""))
                usage = usage_in(outgoing.request.wire, content)
            except (ValueError, TypeError, AttributeError, RecursionError):
                logger.warning("The usage in a reply from %s could not be read", outgoing.request.origin)
        row = accounting.settle(outgoing, usage)
        if succeeded:
            self._note(outgoing)
        self._upkeep.record(row | {"status": reply.status_code if reply else 0})

    def error(self, flow: http.HTTPFlow) -> None:
        self.response(flow)

    def _note(self, outgoing: Outgoing) -> None:
        if outgoing.head and outgoing.history:
            self._rewriter.conversations.note(
                outgoing.history.position(outgoing.history.length), outgoing.head
            )


def _time_of(request: http.Request) -> float:
    try:
        return parsedate_to_datetime(request.headers["date"]).timestamp()
    except (KeyError, ValueError, OverflowError):
        return time.time()
