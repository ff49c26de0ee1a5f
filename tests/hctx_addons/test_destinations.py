"""Link-local addresses are only data here: nothing in these tests can connect to one."""

import asyncio

import pytest
from mitmproxy.test import tflow

from hctx_addons.destinations import Destinations, guarded
from tests.hctx_addons.test_guard import ask


@pytest.mark.parametrize("hook", ["requestheaders", "http_connect"])
@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("169.254.7.7", 403),
        ("0xa9fe0707", 403),
        ("::ffff:169.254.7.7", 403),
        ("fe80::7%eth0", 403),
        ("192.168.1.7", None),
        ("open.bigmodel.cn", None),
    ],
)
def test_a_link_local_name_is_refused_before_any_connection(hook, host, status):
    flow = tflow.tflow()
    flow.request.host = host
    getattr(Destinations(), hook)(flow)
    assert (flow.response and flow.response.status_code) == status


@pytest.mark.parametrize(
    ("listener", "address", "allowed"),
    [
        ("127.0.0.1", ("169.254.7.7", 80), False),
        ("127.0.0.1", ("fe80::7", 80, 0, 2), False),
        ("127.0.0.1", ("127.0.0.1", 9000), False),
        ("127.0.0.1", ("0.0.0.0", 9000), False),
        ("127.0.0.1", ("::ffff:127.0.0.1", 9000, 0, 0), False),
        ("0.0.0.0", ("127.0.0.2", 9000), False),
        ("127.0.0.1", ("127.0.0.2", 9000), True),
        ("127.0.0.1", ("127.0.0.1", 9001), True),
        ("0.0.0.0", ("192.0.2.1", 9000), True),
    ],
)
def test_whatever_a_name_resolves_to_is_judged(listener, address, allowed):
    dialled = []

    async def only_note(sock, address):
        dialled.append(address)

    connect = guarded(only_note, lambda: [(listener, 9000)])
    (outcome,) = asyncio.run(_outcomes(connect(None, address)))
    assert (dialled, type(outcome)) == (([address], type(None)) if allowed else ([], PermissionError))


async def _outcomes(attempt):
    return await asyncio.gather(attempt, return_exceptions=True)


def test_the_proxy_does_not_reach_itself_under_another_name(proxy, free_port):
    for name in ("LOCALHOST", "[::ffff:127.0.0.1]"):
        status, text = ask(proxy, f"/bili/http://{name}:{free_port}/proxy.pac", method="GET")
        assert (status, "FindProxyForURL" in text) == (502, False)
    assert "FindProxyForURL" in ask(proxy, "/proxy.pac", method="GET")[1]
