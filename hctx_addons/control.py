"""Our own routes: health, figures, registering a launch, and stopping without cutting a reply short."""

import asyncio
from contextlib import suppress

import msgspec
from mitmproxy import ctx, http

from hctx_addons.guard import is_addressed_to_us
from hctx_addons.launches import Launches
from hctx_addons.refusal import json_reply, refusal
from hctx_addons.upkeep import Upkeep
from hctx_core import VERSION, HctxError
from hctx_core.index.reports import report
from hctx_core.proxy.launch import Launch
from hctx_core.proxy.record import OWN_ROUTES, ProxyRecord

_DRAIN_SECONDS = 1800
_OURS = "hctx.own_route"


def is_for_control(flow: http.HTTPFlow) -> bool:
    return _OURS in flow.metadata


class Control:
    def __init__(self, record: ProxyRecord, upkeep: Upkeep, launches: Launches) -> None:
        self._record, self._upkeep, self._launches = record, upkeep, launches
        self._in_flight: set[str] = set()
        self._draining: asyncio.Task[None] | None = None

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        if is_addressed_to_us(flow) and flow.request.path.startswith(OWN_ROUTES):
            flow.metadata[_OURS] = True
        else:
            self._in_flight.add(flow.id)

    async def request(self, flow: http.HTTPFlow) -> None:
        if not is_for_control(flow):
            return
        answer: dict[str, object] = {}
        route = flow.request.method, flow.request.path.removeprefix(OWN_ROUTES)
        if route == ("POST", "stop"):
            self.stop()
        elif route == ("POST", "save"):  # so that a reader of the index sees the latest request
            await asyncio.to_thread(self._upkeep.save_all)
        elif route == ("POST", "report"):
            await asyncio.to_thread(self._upkeep.save)
            with suppress(HctxError, OSError):  # the asker then reads the index itself, and learns why
                answer["report"] = await asyncio.to_thread(report, **flow.request.json())
        elif route == ("POST", "launch"):
            registered = self._launches.register(msgspec.convert(flow.request.json(), Launch))
            answer["sessions"] = sorted(registered.sessions)
        elif route != ("GET", "health"):
            flow.response = refusal(404, "no such route")
            return
        health = {"instance": self._record.instance, "version": VERSION, "in_flight": len(self._in_flight)}
        flow.response = json_reply(200, answer | health | {"stopping": self._draining is not None})

    def response(self, flow: http.HTTPFlow) -> None:
        self._in_flight.discard(flow.id)

    def error(self, flow: http.HTTPFlow) -> None:
        self._in_flight.discard(flow.id)

    def stop(self) -> None:
        """Stops once the replies in flight have ended. A second call does not hurry that."""
        self._draining = self._draining or asyncio.create_task(self._drain())

    async def _drain(self) -> None:
        loop = asyncio.get_running_loop()
        deadline = loop.time() + _DRAIN_SECONDS
        while self._in_flight and loop.time() < deadline:
            await asyncio.sleep(0.05)
        await asyncio.sleep(0.1)  # for the last bytes to leave
        ctx.master.shutdown()
