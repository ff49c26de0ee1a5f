"""Opening the index: WAL, private files, and migrations that only one process runs."""

import atexit
import importlib
import logging
import os
import pkgutil
import re
import sqlite3
import sys
import threading
import time
from contextlib import AbstractContextManager, closing, suppress
from functools import cache
from pathlib import Path

from peewee import DatabaseError, OperationalError, SqliteDatabase

from hctx_core import HctxError, home
from hctx_core.index import migrations

BUSY_SECONDS: float = 10  # a hook lowers it before it opens the index
_DAMAGE = "file is not a database|disk image is malformed|malformed database schema"
INDEX_ERRORS = (DatabaseError, sqlite3.Error)  # peewee does not wrap what a cursor raises later

_BRIEF_WAIT_MS, _LOCK_MEMORY_SECONDS = 100, 600
_MOVES_OPEN_FILES = sys.platform != "win32"


class _Turns:
    """Makes this process's threads write in turn.

    SQLite waits by sleeping and trying again, and so may never hit the gap between another's transactions.
    """

    def __init__(self) -> None:
        self._next, self._writing = threading.Lock(), threading.Lock()
        self._writer: int | None = None

    def take(self, seconds: float) -> None:
        """The next in line holds `_next`, so a writer that has just finished cannot push in before it."""
        deadline = time.monotonic() + seconds
        if self._next.acquire(timeout=seconds):
            try:
                if self._writing.acquire(timeout=max(0, deadline - time.monotonic())):
                    self._writer = threading.get_ident()
                    return
            finally:
                self._next.release()
        raise OperationalError("database is locked")

    def end(self) -> None:
        """Does nothing unless this thread has the turn."""
        if self._writer == threading.get_ident():
            self._writer = None
            self._writing.release()


class _Index(SqliteDatabase):
    """After one timeout on the write lock, it waits only briefly, so that a stuck writer delays one turn."""

    _brief_until = 0.0
    _turns = _Turns()

    def begin(self, lock_type: str | None = None) -> None:
        try:
            if lock_type:
                self._turns.take(_BRIEF_WAIT_MS / 1000 if self._waits_briefly() else self.timeout)
            self._begin_in_sqlite(lock_type)
        except BaseException as error:
            self._turns.end()
            if isinstance(error, OperationalError) and "locked" in str(error):
                self._brief_until = time.monotonic() + _LOCK_MEMORY_SECONDS
            raise
        self._brief_until = 0.0

    def _waits_briefly(self) -> bool:
        return time.monotonic() < self._brief_until

    def _begin_in_sqlite(self, lock_type: str | None) -> None:
        if brief := self._waits_briefly():
            self.pragma("busy_timeout", _BRIEF_WAIT_MS)
        try:
            super().begin(lock_type)
        finally:
            if brief:
                self.pragma("busy_timeout", int(self.timeout * 1000))

    def commit(self) -> None:
        try:
            super().commit()
        finally:
            self._turns.end()

    def rollback(self) -> None:
        try:
            super().rollback()
        finally:
            self._turns.end()


database: SqliteDatabase = _Index(None)
_opening = threading.Lock()
_this_thread = threading.local()
_used_by_a_worker = threading.Event()
_opened: tuple[str, int] | None = None


def open_index() -> None:
    """Point `database` at this home's index, creating or upgrading it. Cheap when that is done already.

    A long-lived process follows a file that was deleted or replaced, rather than write to the old one.
    """
    global _opened
    path = home.index_file()
    identity = _identity(path) or _create(path)
    if getattr(_this_thread, "identity", None) != identity:  # each thread has a connection of its own
        if not database.is_closed():
            database.close()
        _this_thread.identity = identity
        if threading.current_thread() is not threading.main_thread():
            _used_by_a_worker.set()
    with _opening:
        if _opened == identity:
            return
        database.init(
            str(path),
            timeout=BUSY_SECONDS,  # type: ignore[arg-type]
            # NORMAL survives a killed process. A power cut may undo whole transactions, never part of one.
            pragmas={"synchronous": "normal", "foreign_keys": 1, "secure_delete": "fast"},
        )
        try:
            _migrate()
        except DatabaseError as error:
            if not set_aside_if_damaged(error):
                raise HctxError(f"cannot open the index {path}: {error}") from None
        else:
            _opened = identity
            return
    open_index()


@atexit.register
def close_index() -> None:
    """Close this thread's connection, if it has one."""
    if database.deferred:
        return
    # The last connection to close empties the write-ahead log, but those of worker threads never close.
    with suppress(OSError, *INDEX_ERRORS):
        if _used_by_a_worker.is_set() and _opened and _identity(Path(_opened[0])) == _opened:
            database.pragma("busy_timeout", 0)  # if another process is using it, that one will empty it
            database.execute_sql("PRAGMA wal_checkpoint(TRUNCATE)")
    database.close()


def release_free_pages() -> None:
    database.connection().executescript("PRAGMA incremental_vacuum")  # `execute` would free only one page


def set_aside_if_damaged(error: BaseException) -> bool:
    """Move a damaged index out of the way, never erasing it. Clients' histories then fill a new one."""
    if not isinstance(error, INDEX_ERRORS) or not re.search(_DAMAGE, str(error)):
        return False
    path = home.index_file()
    with _file_lock(path):
        if _identity(path) != getattr(_this_thread, "identity", None):
            return True  # another process has done it
        aside = f"{path.stem}-damaged-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}{path.suffix}"
        try:
            (_move if _MOVES_OPEN_FILES else _copy_and_empty)(path, path.with_name(aside))
        except (OSError, *INDEX_ERRORS):
            return False
    logging.getLogger(__name__).error("The index is damaged (%s), and was set aside as %s", error, aside)
    return True


def _move(path: Path, aside: Path) -> None:
    with suppress(FileNotFoundError):
        Path(f"{path}-wal").rename(f"{aside}-wal")
    path.rename(aside)


def _copy_and_empty(path: Path, aside: Path) -> None:
    """SQLite can empty a file however damaged it is, and every process that has it open follows."""
    import shutil  # seldom needed

    database.close()
    with closing(sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)) as connection:
        copies = {path: aside, Path(f"{path}-wal"): Path(f"{aside}-wal")}
        try:
            for file in filter(Path.exists, copies):
                shutil.copy(file, copies[file])
            with suppress(sqlite3.DatabaseError):  # having read the schema, it keeps the file in WAL mode
                connection.execute("SELECT 1 FROM sqlite_master").fetchall()
            connection.setconfig(sqlite3.SQLITE_DBCONFIG_RESET_DATABASE, True)
            connection.execute("VACUUM")
        except (OSError, sqlite3.Error):  # or every further attempt would leave another copy
            for copy in copies.values():
                copy.unlink(missing_ok=True)
            raise
    _migrate()


def _identity(path: Path) -> tuple[str, int] | None:
    try:
        return str(path), path.stat().st_ino
    except FileNotFoundError:
        return None


def _create(path: Path) -> tuple[str, int]:
    with _file_lock(path):
        if not path.exists():
            for leftover in ("-wal", "-shm"):  # of a file that is gone, they would corrupt the new one
                Path(f"{path}{leftover}").unlink(missing_ok=True)
        return str(path), home.private_file(path).stat().st_ino


def _file_lock(path: Path) -> AbstractContextManager[object]:
    from filelock import FileLock  # seldom needed, and slow to import

    return FileLock(home.private_folder(path.parent) / "index.lock", mode=0o600)


def known_format() -> int:
    """The index's format: the number of migrations that have run. Raises if it is newer than this code."""
    version: int = database.pragma("user_version")
    if version > len(_migration_names()):
        advice = "upgrade hctx, or restart this program if you have"
        raise HctxError(f"{database.database} has format {version}, from a newer hctx; {advice}")
    return version


@cache  # an upgrade adds files while we run
def _migration_names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(migrations.__path__))


def _migrate() -> None:
    names = _migration_names()
    if known_format() == len(names):
        return
    _switch_to_wal()
    with database.atomic("IMMEDIATE"):
        for name in names[known_format() :]:
            importlib.import_module(f"{migrations.__name__}.{name}").up(database)
        database.pragma("user_version", len(names))


def _switch_to_wal() -> None:
    # SQLite does not wait for a lock here, and several processes may meet a new file at once.
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            database.pragma("auto_vacuum", "incremental")
            database.pragma("journal_mode", "wal")
        except OperationalError as error:
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
        else:
            return
