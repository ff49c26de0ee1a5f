"""Where a fetch may not go: link-local addresses and clouds' metadata services, which hand out credentials.

Loopback and private networks are allowed, since development servers and company wikis live there.
"""

import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from hctx_core import HctxError

_REFUSED_NAMES = ("metadata", "metadata.google.internal", "metadata.goog", "metadata.tencentyun.com")
_REFUSED_NETWORKS = [
    ip_network(network)
    for network in (
        *("169.254.0.0/16", "fe80::/10", "224.0.0.0/4", "ff00::/8"),  # link-local and multicast
        *("100.100.100.200", "168.63.129.16", "192.0.0.192"),  # Alibaba, Azure, Oracle
        *("fd00:ec2::/32", "fd20:ce::254"),  # AWS, Google
    )
]
_NAT64 = ip_network("64:ff9b::/96")


def check_host(host: str) -> None:
    """Judges a name or address as it is written, with no look-up."""
    name = host.lower().rstrip(".")
    address = _address_in(name)
    if name in _REFUSED_NAMES or (address and any(address in network for network in _REFUSED_NETWORKS)):
        raise HctxError(f"Refused: {host} is a link-local or cloud metadata address.")


def check_resolved(host: str) -> None:
    check_host(host)
    with suppress(OSError, UnicodeError):  # behind a proxy, only the proxy may know the name
        for *_, socket_address in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM):
            check_host(str(socket_address[0]))


def _address_in(name: str) -> IPv4Address | IPv6Address | None:
    with suppress(OSError, ValueError):
        return IPv4Address(socket.inet_aton(name))  # also the decimal, octal and hexadecimal spellings
    with suppress(ValueError):
        address = ip_address(name.partition("%")[0])
        if isinstance(address, IPv6Address) and (address.ipv4_mapped or address in _NAT64):
            return IPv4Address(int(address) & 0xFFFFFFFF)
        return address
    return None
