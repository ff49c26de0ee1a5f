"""Index work that no request waits for: the ledger, heads, transcripts, the search index and retention."""

import logging
import re
import threading
import time
from collections import deque
from collections.abc import Callable

from hctx_addons.engine import Attempt, Engine, LastRequest, LedgerRow
from hctx_core import HctxError, search
from hctx_core.cleanup import retention
from hctx_core.config import Config
from hctx_core.index import contexts, ledger, originals
from hctx_core.index.contexts import Context
from hctx_core.index.database import INDEX_ERRORS, database, open_index, set_aside_if_damaged
from hctx_core.original import REF

logger = logging.getLogger(__name__)

_GATHER_SECONDS = 0.2  # a busy agent's requests share a transaction
_KEEP_EVERY = 2  # seconds; the same for the steps that are not folded
# Indexing slows requests down, so it waits for a pause between them. A search never has to wait for that.
_PAUSE_SECONDS, _INDEX_AT_LEAST_EVERY = 0.3, 10
_INDEX_BATCH_BYTES = 128 * 1024  # a request that has to write waits for one such transaction
_RENEW_EVERY = retention.PASS_EVERY // 2
_REF = re.compile(REF.pattern.encode())
_MOST_UNSAVED = 10_000
_MOST_UNKEPT_BYTES = 8 * 2**20  # with more of those waiting in memory, they are stored at once


class Upkeep:
    def __init__(self, config: Callable[[], Config], engine: Engine) -> None:
        self._config, self._engine = config, engine
        self._rows: deque[LedgerRow] = deque()
        self._in_use: deque[str] = deque()
        # A session's first context comes with its history's references, which may be another session's.
        self._contexts: deque[tuple[Context, set[str] | None]] = deque(maxlen=_MOST_UNSAVED)
        self._last_seen: dict[tuple[str, str], tuple[str, str | None]] = {}  # connection and fold
        self._unkept: dict[tuple[str, str], LastRequest] = {}  # by session and conversation
        self._keeping, self._noting = threading.Lock(), threading.Lock()
        self._last_reply = self._keep_at = 0.0
        self._renewed: tuple[int, set[str]] = 0, set()  # a period, and the conversations renewed in it
        self._wanted, self._stopping, self._saving = threading.Event(), threading.Event(), threading.Lock()
        self._thread = threading.Thread(target=self._work, name="upkeep", daemon=True)

    def running(self) -> None:
        self._thread.start()

    def done(self) -> None:
        self._stopping.set()
        _attempt(self._engine.splices.keep_used)
        self.save_all()

    def record(self, row: LedgerRow) -> None:
        if len(self._rows) < _MOST_UNSAVED:
            self._rows.append(row | LedgerRow(time=time.time()))
        self._last_reply = time.monotonic()
        self._wanted.set()

    def keep(self, attempt: Attempt, reply: bytes) -> None:
        if self._config()["memory.keepConversations"] and (
            last := LastRequest.of(attempt, reply, time.time())
        ):
            self._unkept[last.transcript.session, last.transcript.conversation] = last
            self._wanted.set()

    def note_context(self, attempt: Attempt, connection: str) -> None:
        """Before a request goes out. Its reply may call our MCP server, which must then know who asks."""
        request, state, now = attempt.request, attempt.state, time.time()
        if not state:
            return
        fold = state.fold_ref if attempt.fold else None
        key = request.caller.session, state.conversation
        last = self._last_seen.get(key)
        if len(self._last_seen) > _MOST_UNSAVED:
            self._last_seen.clear()
        self._last_seen[key] = connection, fold
        refs = None if last else _refs_in(request.content)
        self._contexts.append((Context(*key, request.project, request.caller.client, fold, now, now), refs))
        if (fold or refs) and last != (connection, fold):
            _attempt(self._save_contexts)

    def renew(self, conversation: str, content: bytes) -> None:
        """Keeps retention from removing what this history refers to, such as our tools' stored output."""
        if self._renewed[0] != _period():
            self._renewed = _period(), set()
        if conversation not in self._renewed[1]:
            self._renewed[1].add(conversation)
            self._in_use.extend(_refs_in(content))

    def save(self) -> None:
        """Write what is waiting. What cannot be written now waits for the next time."""
        with self._saving:
            _attempt(self._save)

    def save_all(self) -> None:
        """Also the unfolded steps. Those that cannot be written now come again with the next request."""
        self.save()
        with self._keeping:
            for key in list(self._unkept):
                _attempt(self._unkept.pop(key).store)

    def _save(self) -> None:
        rows, refs = self._rows.copy(), self._in_use.copy()
        self._engine.flush()
        with database.atomic("IMMEDIATE"):
            for row in rows:
                try:
                    ledger.record(**row)
                except (ValueError, OverflowError):  # it would hold up all later rows for good
                    logger.exception("A request is left out of the ledger")
            for ref in refs:
                originals.touch(ref)
        for _ in rows:
            self._rows.popleft()
        for _ in refs:
            self._in_use.popleft()
        self._save_contexts()

    def _save_contexts(self) -> None:
        with self._noting:
            if not (noted := self._contexts.copy()):
                return
            open_index()
            with database.atomic("IMMEDIATE"):
                for context, in_history in noted:
                    contexts.save(context)
                    if in_history is not None:
                        contexts.adopt(context, in_history)
            for _ in noted:
                self._contexts.popleft()

    def _save_what_is_due(self) -> None:
        unkept_bytes = sum(last.size for last in list(self._unkept.values()))
        if self._unkept and (time.monotonic() >= self._keep_at or unkept_bytes > _MOST_UNKEPT_BYTES):
            self.save_all()
            self._keep_at = time.monotonic() + _KEEP_EVERY
        else:
            self.save()

    def _index(self) -> None:
        """This can take long, so what comes in meanwhile is saved between the batches."""
        search.catch_up(lambda _: self._save_what_is_due(), _INDEX_BATCH_BYTES)
        if search.pending_bytes():  # what was saved meanwhile
            self._wanted.set()

    def _work(self) -> None:
        period, index_by = _period(), 0.0
        while not self._stopping.wait(_GATHER_SECONDS):
            self._wanted.clear()
            self._save_what_is_due()
            if time.monotonic() < min(self._last_reply + _PAUSE_SECONDS, index_by):
                continue
            _attempt(self._index)
            index_by = time.monotonic() + _INDEX_AT_LEAST_EVERY
            if period != _period():
                period = _period()
                _attempt(self._engine.splices.keep_used)
            _attempt(lambda: retention.run_if_due(self._config()))
            self._wanted.wait(self._keep_at - time.monotonic() if self._unkept else _RENEW_EVERY)


def _refs_in(content: bytes) -> set[str]:
    return set(map(bytes.decode, _REF.findall(content)))


def _period() -> int:
    return int(time.time() // _RENEW_EVERY)


def _attempt(job: Callable[[], object]) -> None:
    try:
        job()
    except (*INDEX_ERRORS, HctxError, OSError) as error:
        set_aside_if_damaged(error)
        logger.error("The index could not be kept up: %s", error)
    except Exception:  # its message may quote a conversation
        logger.exception("The index could not be kept up")
