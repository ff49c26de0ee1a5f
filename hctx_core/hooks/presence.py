"""Whether the client that runs a hook also runs our MCP server. Without it, a reference leads nowhere."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import dropwhile
from pathlib import PurePath

import psutil

from hctx_core import SERVER_NAME
from hctx_core.hooks import notes
from hctx_core.proxy.record import start_of

# A shell, or one of Windows' launchers, that stands between a client and us repeats our command.
_STARTER = re.compile(r"(?i)(?:\w{0,2}sh|powershell|cmd|python[\d.w]*|hctx|uvx?)(?:\.exe)?")
_STARTS_US = re.compile(r"hctx_hooks/__main__\.py|hctx(?:_cli|\.exe|\.cmd)?\W+mcp\b")
_WITHHOLDS = re.compile(rf"(?i)--(?:disallowed|exclude)-?tools(?:(?! --).)*{SERVER_NAME}(?:__[*d]|\b)")


@contextmanager
def announced(client: str) -> Iterator[None]:
    """The server is there for as long as this lasts."""
    note = None
    with suppress(OSError, psutil.Error):
        note = notes.server_of(client, _identity(_client_of(psutil.Process())))
        note.write(_identity(psutil.Process()))
    try:
        yield
    finally:
        if note and note.read().startswith(f"{os.getpid()} "):  # else the client has started a new one
            note.take()


def server_is_there(client: str, hook_pid: int) -> bool:
    try:
        process = _client_of(psutil.Process(hook_pid))
        server = notes.server_of(client, _identity(process)).read()
        if not server or _WITHHOLDS.search(" ".join(process.cmdline())):
            return False
        running = psutil.Process(int(server.split()[0]))
        return _identity(running) == server and running.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _client_of(ours: psutil.Process) -> psutil.Process:
    def only_starts_us(process: psutil.Process) -> bool:
        # The program counts too: a client may have our commands among its own arguments, as settings.
        program, *_ = words = process.cmdline() or [""]
        return bool(_STARTER.fullmatch(PurePath(program).name) and _STARTS_US.search(" ".join(words)))

    return next(dropwhile(only_starts_us, ours.parents()), ours)


def _identity(process: psutil.Process) -> str:
    return f"{process.pid} {start_of(process.pid):.2f}"
