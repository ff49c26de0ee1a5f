"""The index work that no request waits for: the ledger, heads, the search index and retention."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from hctx_addons.rewrite.rewriter import Rewriter
from hctx_core import search
from hctx_core.config import Config
from hctx_core.index import ledger, retention
from hctx_core.index.database import database, set_aside_if_damaged

logger = logging.getLogger(__name__)

_GATHER_SECONDS = 0.2  # a busy agent's requests share a transaction
_EXPIRE_EVERY = 3600
_MOST_UNSAVED = 10_000


class Upkeep:
    def __init__(self, config: Callable[[], Config], rewriter: Rewriter) -> None:
        self._config, self._rewriter = config, rewriter
        self._rows: deque[dict[str, Any]] = deque()
        self._wanted, self._stopping, self._saving = threading.Event(), threading.Event(), threading.Lock()
        self._thread = threading.Thread(target=self._work, name="upkeep", daemon=True)

    def running(self) -> None:
        self._thread.start()

    def done(self) -> None:
        self._stopping.set()
        _attempt(self._rewriter.splices.keep_used)
        self.save()

    def record(self, row: dict[str, Any]) -> None:
        if len(self._rows) < _MOST_UNSAVED:
            self._rows.append(row | {"time": time.time()})
        self._wanted.set()

    def save(self) -> None:
        """Write what is waiting. What cannot be written now waits for the next time."""
        with self._saving:
            _attempt(self._save)

    def _save(self) -> None:
        rows = self._rows.copy()
        self._rewriter.flush()
        with database.atomic("IMMEDIATE"):
            for row in rows:
                ledger.record(**row)
        for _ in rows:
            self._rows.popleft()

    def _work(self) -> None:
        expired_at = time.monotonic()
        while not self._stopping.wait(_GATHER_SECONDS):
            self._wanted.clear()
            self.save()
            _attempt(search.catch_up)
            # Not at start: a conversation resumed after a long break is in use again by then.
            if time.monotonic() - expired_at >= _EXPIRE_EVERY:
                expired_at = time.monotonic()
                _attempt(self._rewriter.splices.keep_used)
                _attempt(lambda: retention.expire(self._config()["memory.retentionDays"]))
            self._wanted.wait(_EXPIRE_EVERY)


def _attempt(job: Callable[[], object]) -> None:
    try:
        job()
    except Exception as error:
        set_aside_if_damaged(error)
        logger.error("The index could not be kept up: %r", error)
