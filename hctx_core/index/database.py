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
from pathlib import Path

from peewee import DatabaseError, OperationalError, SqliteDatabase

from hctx_core import HctxError, home
from hctx_core.index import migrations

BUSY_SECONDS: float = 10  # a hook lowers it before it opens the index
_DAMAGE = "file is not a database|disk image is malformed|malformed database schema"
INDEX_ERRORS = (DatabaseError, sqlite3.Error)  # peewee does not wrap what a cursor raises later

_BRIEF_WAIT_MS, _LOCK_MEMORY_SECONDS = 100, 600
_MOVES_OPEN_FILES = sys.platform != "win32"


class _Index(SqliteDatabase):
    """After one timeout on the write lock, it waits only briefly, so that a stuck writer delays one turn."""

    _brief_until = 0.0

    def begin(self, lock_type: str | None = None) -> None:
        if brief := time.monotonic() < self._brief_until:
            self.pragma("busy_timeout", _BRIEF_WAIT_MS)
        try:
            super().begin(lock_type)
        except OperationalError as error:
            if "locked" in str(error):
                self._brief_until = time.monotonic() + _LOCK_MEMORY_SECONDS
            raise
        else:
            self._brief_until = 0.0
        finally:
            if brief:
                self.pragma("busy_timeout", int(self.timeout * 1000))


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


def _migrate() -> None:
    """The format version is the number of migrations that have run."""
    names = sorted(module.name for module in pkgutil.iter_modules(migrations.__path__))
    if database.pragma("user_version") == len(names):
        return
    _switch_to_wal()
    with database.atomic("IMMEDIATE"):
        version = database.pragma("user_version")
        if version > len(names):
            raise HctxError(f"{database.database} has format {version}, from a newer hctx; upgrade hctx")
        for name in names[version:]:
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
