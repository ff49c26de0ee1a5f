"""Where nothing is relayed to: link-local and cloud metadata addresses, and this proxy itself."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Any

import psutil
from mitmproxy import ctx, http

from hctx_addons.refusal import refusal
from hctx_core import HctxError
from hctx_core.sources.addresses import check_host

type Address = tuple[Any, ...]  # a socket's: the numeric host, the port, and more for IPv6
type Connect = Callable[[socket.socket, Address], Awaitable[None]]


class Destinations:
    def running(self) -> None:
        loop, server = asyncio.get_running_loop(), ctx.master.addons.get("proxyserver")
        loop.sock_connect = guarded(loop.sock_connect, server.listen_addrs)  # type: ignore[assignment]

    def http_connect(self, flow: http.HTTPFlow) -> None:
        self.requestheaders(flow)

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        """Checks the host by its name, since the user's own proxy may resolve it instead of us."""
        if flow.response:
            return
        try:
            check_host(flow.request.host)
        except HctxError as error:
            flow.response = refusal(403, str(error))


def guarded(connect: Connect, listening: Callable[[], list[Address]]) -> Connect:
    """Judges the very address that is dialled, so a name cannot change its answer after the check.

    A refused address counts as unreachable: a machine on the LAN often has a link-local one among others.
    """

    async def checked(sock: socket.socket, address: Address) -> None:
        try:
            check_host(address[0])
        except HctxError as error:
            raise PermissionError(str(error)) from None
        if any(_reaches(address, listener) for listener in listening()):
            raise PermissionError("HyperContext does not relay to itself.")
        await connect(sock, address)

    return checked


def _reaches(address: Address, listener: Address) -> bool:
    if address[1] != listener[1]:
        return False
    dialled, bound = _ip(address[0]), _ip(listener[0])
    if dialled == bound or dialled.is_unspecified:
        return True
    return bound.is_unspecified and (dialled.is_loopback or dialled in _own_addresses())


def _own_addresses() -> list[IPv4Address | IPv6Address]:
    known = (each for interface in psutil.net_if_addrs().values() for each in interface)
    return [_ip(each.address) for each in known if each.family in (socket.AF_INET, socket.AF_INET6)]


def _ip(host: str) -> IPv4Address | IPv6Address:
    address = ip_address(host.partition("%")[0])
    return getattr(address, "ipv4_mapped", None) or address
