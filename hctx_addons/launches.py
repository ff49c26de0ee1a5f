"""Ties each connection to the launch that it comes from."""

import asyncio
import base64
import re
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace

from mitmproxy import http
from mitmproxy.connection import Client

from hctx_addons.agent_process import AgentProcess
from hctx_addons.engine.wire import endpoint_at
from hctx_core.proxy.launch import PATH_PREFIX, PROXY_USER, Launch
from hctx_core.proxy.record import RELAY

_IN_PATH = re.compile(rf"{PATH_PREFIX}([\w-]+)({RELAY}.*)")
_REGISTERING_SECONDS = 3  # after a restart, a client may be back before its launch is
_LAUNCH = "hctx.launch"
_BY_A_PROGRAM = "hctx.by_a_program"


@dataclass
class Registered:
    launch: Launch
    agent: AgentProcess
    sessions: set[str] = field(default_factory=set)  # that its requests have named


def registered_for(flow: http.HTTPFlow) -> Registered | None:
    return flow.metadata.get(_LAUNCH)


def is_by_a_program(flow: http.HTTPFlow) -> bool:
    """Whether the sender is a program that a launched agent runs, such as an application under test."""
    return bool(flow.metadata.get(_BY_A_PROGRAM))


class Launches:
    def __init__(self) -> None:
        # One that has ended stays: a program that its agent left running still needs its route.
        self._by_id: dict[str, Registered] = {}
        self._by_connection: dict[str, Registered] = {}
        self._by_a_program: dict[str, bool] = {}  # for each connection
        self._started = time.monotonic()

    def register(self, launch: Launch) -> Registered:
        if parent := self._by_id.get(launch.parent):
            launch = replace(launch, upstream=parent.launch.upstream)
        registered = self._by_id.setdefault(launch.id, Registered(launch, AgentProcess(launch.pid)))
        registered.launch = launch
        return registered

    def on(self, client: Client) -> Launch | None:
        registered = self._by_connection.get(client.id)
        return registered.launch if registered else None

    async def http_connect(self, flow: http.HTTPFlow) -> None:
        await self._tie(flow, _proxy_password(flow.request))

    async def requestheaders(self, flow: http.HTTPFlow) -> None:
        launch_id = _proxy_password(flow.request)
        if found := _IN_PATH.fullmatch(flow.request.path):
            launch_id, flow.request.path = found.groups()
        await self._tie(flow, launch_id)
        registered, client = registered_for(flow), flow.client_conn
        if registered and registered.launch.pid and endpoint_at(flow.request.path):
            if client.id not in self._by_a_program:
                self._by_a_program[client.id] = await asyncio.to_thread(
                    registered.agent.started, client.peername[:2]
                )
            flow.metadata[_BY_A_PROGRAM] = self._by_a_program.get(client.id)

    def client_disconnected(self, client: Client) -> None:
        self._by_connection.pop(client.id, None)
        self._by_a_program.pop(client.id, None)

    async def _tie(self, flow: http.HTTPFlow, launch_id: str) -> None:
        # Wait for the launch to register again, or the request would skip the user's own proxy.
        while launch_id and launch_id not in self._by_id and self._is_new():
            await asyncio.sleep(0.02)
        if launch_id in self._by_id:
            self._by_connection[flow.client_conn.id] = self._by_id[launch_id]
        flow.metadata[_LAUNCH] = self._by_connection.get(flow.client_conn.id)

    def _is_new(self) -> bool:
        return time.monotonic() < self._started + _REGISTERING_SECONDS


def _proxy_password(request: http.Request) -> str:
    with suppress(ValueError):
        credentials = base64.b64decode(request.headers.get("proxy-authorization", "").partition(" ")[2])
        user, _, password = credentials.decode().partition(":")
        return password if user == PROXY_USER else ""
    return ""
