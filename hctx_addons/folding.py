"""Hands each model request to the engine, and the provider's answer too."""

import logging
import re
import time
from collections.abc import Callable
from dataclasses import replace
from email.utils import parsedate_to_datetime

from mitmproxy import http

from hctx_addons import bodies, handoffs, streams
from hctx_addons.base_url import wire_hint
from hctx_addons.caller import caller_of
from hctx_addons.engine import Attempt, Engine, ModelRequest, bare_row, reasons
from hctx_addons.engine.wire import endpoint_at
from hctx_addons.relay import Relay
from hctx_addons.streams import Sequel
from hctx_addons.upkeep import Upkeep
from hctx_core.config import Config
from hctx_core.workers import Workers

logger = logging.getLogger(__name__)

_RELAY, _UNREAD = "hctx.relay", "hctx.unread"
_HUNG_UP = re.compile(r"Client disconnected|reset by client|peer closed")  # in mitmproxy's words
# What clients send to a model's host besides model requests. It has no place in the ledger.
_HOUSEKEEPING = re.compile(r"(?i)event|telemetry|metric|analytic|trace|report|/eval|logs?\b|oauth|token|/mcp")


class Folding:
    def __init__(self, config: Callable[[], Config], engine: Engine, upkeep: Upkeep) -> None:
        self._config, self._engine, self._upkeep = config, engine, upkeep
        self._workers = Workers()

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        """Read a model request whole, past the usual size limit: a history that we fold keeps growing."""
        if (
            not flow.response
            and flow.request.method == "POST"
            and endpoint_at(flow.request.path, wire_hint(flow))
        ):
            streams.hold(flow)

    async def request(self, flow: http.HTTPFlow) -> None:
        request = flow.request
        if flow.response or request.method != "POST":
            return
        origin, caller = f"{request.scheme}://{request.host}", caller_of(flow)
        endpoint = endpoint_at(request.path, wire_hint(flow))
        if endpoint is None and (request.stream or _HOUSEKEEPING.search(request.path.partition("?")[0])):
            return
        try:
            if endpoint is None:
                raise ValueError(reasons.UNKNOWN_FORMAT)
            content = bodies.of_request(request)
        except ValueError as error:
            flow.metadata[_UNREAD] = bare_row(caller, origin, caller.untouched or str(error))
            return
        path = request.path.partition("?")[0]
        asked = ModelRequest(*endpoint, origin, path, content, caller, _time_of(request), port=request.port)
        # In a thread, so that one conversation's fold never holds up another.
        attempt = await self._workers.run(self._begin, asked, flow.client_conn.id)
        if attempt.request is not asked:
            request.content = attempt.request.content  # with a briefing, as if the client had sent that
        flow.metadata[_RELAY] = Relay(flow, attempt)
        streams.watch(flow)

    def _begin(self, request: ModelRequest, connection: str) -> Attempt:
        if briefed := handoffs.with_briefing(request):
            request = replace(request, content=briefed)
        attempt = self._engine.begin(request, self._config())
        self._upkeep.note_context(attempt, connection)
        return attempt

    def responseheaders(self, flow: http.HTTPFlow) -> None:
        assert flow.response
        self._book_unread(flow)
        if relay := flow.metadata.get(_RELAY):
            relay.expect(flow.response)
        else:
            flow.response.stream = flow.response.raw_content is None

    async def upstream_done(self, sequel: Sequel) -> None:
        relay: Relay | None = sequel.flow.metadata.get(_RELAY)
        if relay is None:  # the client has hung up
            return
        if relay.may_be_refused() and await self._workers.run(relay.step_down):  # it may have to fold
            sequel.ask_again = True
            return
        self._book(relay)
        try:
            if relay.attempt.rounds is not None and await self._workers.run(relay.go_on, sequel):
                await self._workers.run(self._upkeep.save)  # a restart must not lose those rounds
        except Exception:
            logger.exception("A reply could not be carried on")
            relay.give_up(sequel)

    def response(self, flow: http.HTTPFlow) -> None:
        if relay := flow.metadata.pop(_RELAY, None):
            relay.close()

    def error(self, flow: http.HTTPFlow) -> None:
        self._book_unread(flow)
        if relay := flow.metadata.pop(_RELAY, None):
            self._book(relay)
            relay.close()

    def _book_unread(self, flow: http.HTTPFlow) -> None:
        """Records a request that we could not read. It may not be a model's, so only a 5xx is an error."""
        if row := flow.metadata.pop(_UNREAD, None):
            status = _status_of(flow)
            self._upkeep.record(row | {"status": status if status >= 500 else 0})

    def _book(self, relay: Relay) -> None:
        request = relay.attempt.request
        if relay.is_booked or request.purpose == "count":
            return
        relay.is_booked, status = True, _status_of(relay.flow)
        answer = relay.content() if 0 < status < 300 else b""
        try:
            usage, compactions = relay.usage(answer) if answer else (None, [])
            for compaction in compactions:
                self._upkeep.record(relay.attempt.row_for_compaction(compaction) | {"status": status})
            row = relay.attempt.finished(usage)
        except Exception:
            logger.exception("A request could not be accounted for")
            row = bare_row(request.caller, request.origin, reasons.OUR_FAULT)
        row["status"] = status
        self._upkeep.renew(row.get("conversation") or row["session"], request.content)
        self._upkeep.record(row)
        self._upkeep.keep(relay.attempt, answer)


def _status_of(flow: http.HTTPFlow) -> int:
    """The status that the client got, or 0 if it hung up first."""
    if flow.response:
        return flow.response.status_code
    return 502 if flow.error and not _HUNG_UP.search(flow.error.msg) else 0


def _time_of(request: http.Request) -> float:
    try:
        return parsedate_to_datetime(request.headers["date"]).timestamp()
    except (KeyError, ValueError, OverflowError):
        return time.time()
