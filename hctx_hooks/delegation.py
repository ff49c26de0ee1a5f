"""Having our MCP server do a hook's slow work. It has loaded the libraries, which takes a hook the longest.

Each errand is one connection on loopback. The hook sends one secret and the server another, both from a note
that only this user can read. Then the errand goes one way and its result the other, as JSON.
"""

import socket
from collections.abc import Callable
from functools import wraps

from hctx_core.hooks import notes
from hctx_hooks import libraries
from hctx_hooks.json_fields import dumps, fields_of

HOST = "127.0.0.1"
GREETING_SECONDS, RESULT_SECONDS = 0.5, 2  # after which a hook does the work itself

ERRANDS: dict[str, Callable[..., object]] = {}


def errand[**Arguments, Result](work: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Run by the server if one answers, and otherwise here.

    So it must be harmless to run twice, take and give only what JSON can hold, and depend on neither the
    working directory nor the environment.
    """
    ERRANDS[work.__name__] = work

    @wraps(work)
    def run(*arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        reply = _ask_server({"errand": work.__name__, "arguments": arguments, "named": named})
        if "result" in reply:
            return reply["result"]  # type: ignore[return-value]
        libraries.load()
        return work(*arguments, **named)

    return run


def _ask_server(request: dict[str, object]) -> dict[str, object]:
    """Empty if there is no server, or it has failed."""
    note = notes.errand_runner()
    if not (written := note.read()):
        return {}
    try:
        port, hooks_secret, servers_secret = written.encode().split()
        with socket.socket() as connection, connection.makefile("rb") as incoming:
            connection.settimeout(GREETING_SECONDS)
            connection.connect((HOST, int(port)))
            connection.sendall(hooks_secret)
            if incoming.read(len(servers_secret)) != servers_secret:
                raise ConnectionError("another program has the port now")
            connection.settimeout(RESULT_SECONDS)
            connection.sendall(dumps(request).encode())
            connection.shutdown(socket.SHUT_WR)
            return fields_of(incoming.read())
    except (OSError, ValueError, OverflowError):
        note.take()  # so that nobody waits for it again. A server that is well soon writes a new one.
        return {}
