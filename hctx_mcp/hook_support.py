"""The server's part in the hooks' work: it takes their session, and drains and indexes what they store."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from hctx_core import HctxError
from hctx_core.hooks import notes
from hctx_core.index.database import INDEX_ERRORS
from hctx_core.memory.spool import drain
from hctx_mcp.afterwards import try_indexing
from hctx_mcp.workspace import Workspace

_DRAIN_EVERY = 15  # seconds


def in_session_of(arguments: dict[str, Any], workspace: Workspace) -> Workspace:
    """A server outlives `/clear`, and few clients tell it their session. The hook before each call does."""
    session = notes.session_of_call(workspace.client, arguments).take()
    return replace(workspace, session=session, session_is_certain=True) if session else workspace


@contextmanager
def draining_the_spool() -> Iterator[None]:
    ended = threading.Event()

    def keep_draining() -> None:
        while not ended.wait(_DRAIN_EVERY):
            _try_draining()
            try_indexing()

    threading.Thread(target=keep_draining, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
        _try_draining()


def _try_draining() -> None:
    with suppress(HctxError, OSError, *INDEX_ERRORS):  # the records wait for the next reader
        drain()
