"""Our own routes: whether the proxy is well, and stopping it without cutting a reply short."""

import asyncio

from mitmproxy import ctx, http

from hctx_addons.guard import is_addressed_to_us
from hctx_addons.refusal import json_reply, refusal
from hctx_addons.upkeep import Upkeep
from hctx_core import VERSION
from hctx_core.proxy_record import OWN_ROUTES, ProxyRecord

_DRAIN_SECONDS = 1800


class Control:
    def __init__(self, record: ProxyRecord, upkeep: Upkeep) -> None:
        self._record, self._upkeep = record, upkeep
        self._in_flight: set[str] = set()
        self._draining: asyncio.Task[None] | None = None

    async def requestheaders(self, flow: http.HTTPFlow) -> None:
        if not (is_addressed_to_us(flow) and flow.request.path.startswith(OWN_ROUTES)):
            self._in_flight.add(flow.id)
            return
        route = flow.request.method, flow.request.path.removeprefix(OWN_ROUTES)
        if route == ("POST", "stop"):
            self.stop()
        elif route == ("POST", "save"):  # so that a reader of the ledger sees the latest request
            await asyncio.to_thread(self._upkeep.save)
        elif route != ("GET", "health"):
            flow.response = refusal(404, "no such route")
            return
        health = {"instance": self._record.instance, "version": VERSION, "in_flight": len(self._in_flight)}
        flow.response = json_reply(200, health | {"stopping": self._draining is not None})

    def response(self, flow: http.HTTPFlow) -> None:
        self._in_flight.discard(flow.id)

    def error(self, flow: http.HTTPFlow) -> None:
        self._in_flight.discard(flow.id)

    def stop(self) -> None:
        """Asked twice, it still waits."""
        self._draining = self._draining or asyncio.create_task(self._drain())

    async def _drain(self) -> None:
        loop = asyncio.get_running_loop()
        deadline = loop.time() + _DRAIN_SECONDS
        while self._in_flight and loop.time() < deadline:
            await asyncio.sleep(0.05)
        await asyncio.sleep(0.1)  # for the last bytes to leave
        ctx.master.shutdown()
