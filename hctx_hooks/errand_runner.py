"""The MCP server's end of `delegation`: threads that run the hooks' errands."""

import hmac
import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os.path import isdir

import hctx_hooks.errands  # noqa: F401 (fills ERRANDS)
from hctx_core.hooks import files, notes
from hctx_hooks.delegation import ERRANDS, GREETING_SECONDS, HOST, RESULT_SECONDS
from hctx_hooks.json_fields import dumps, fields_of

_THREADS = 4  # an agent's calls may end together
_OFFER_EVERY = 10  # seconds


@contextmanager
def running_errands() -> Iterator[None]:
    """One server serves the hooks of all clients: the newest, and once that is gone, any other."""
    hooks_secret, servers_secret = secrets.token_hex(16), secrets.token_hex(16)
    note, ended, address = notes.errand_runner(), threading.Event(), ""

    def keep_offering() -> None:
        while not ended.wait(_OFFER_EVERY):
            with suppress(OSError):
                if not note.read() and isdir(files.folder(files.NOTES)):  # an uninstall removes the folder
                    note.write(address)

    with suppress(OSError):  # hooks then do their own work
        listener = socket.create_server((HOST, 0))
        address = f"{listener.getsockname()[1]} {hooks_secret} {servers_secret}"
        for _ in range(_THREADS):
            arguments = (listener, hooks_secret.encode(), servers_secret.encode())
            threading.Thread(target=_serve, args=arguments, daemon=True).start()
        threading.Thread(target=keep_offering, daemon=True).start()
        note.write(address)
    try:
        yield
    finally:
        ended.set()
        if note.read() == address:
            note.take()


def _serve(listener: socket.socket, hooks_secret: bytes, servers_secret: bytes) -> None:
    while True:
        try:
            connection, _ = listener.accept()
        except ConnectionError:  # the caller has given up
            continue
        # A hook that gets no result runs the errand itself, and then reports what is wrong.
        with suppress(Exception), connection, connection.makefile("rb") as incoming:
            connection.settimeout(GREETING_SECONDS)
            if hmac.compare_digest(incoming.read(len(hooks_secret)), hooks_secret):
                connection.sendall(servers_secret)
                connection.settimeout(RESULT_SECONDS)
                connection.sendall(dumps({"result": _run(**fields_of(incoming.read()))}).encode())  # type: ignore[arg-type]


def _run(errand: str, arguments: list[object], named: dict[str, object]) -> object:
    return ERRANDS[errand](*arguments, **named)
