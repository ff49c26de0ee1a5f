"""Opening the index: WAL, private files, and migrations that only one process runs."""

import importlib
import pkgutil
import sqlite3
import threading
import time

from peewee import DatabaseError, OperationalError, SqliteDatabase

from hctx_core import HctxError, home
from hctx_core.index import migrations

BUSY_SECONDS = 10
INDEX_ERRORS = (DatabaseError, sqlite3.Error)  # peewee does not wrap what a cursor raises later

database = SqliteDatabase(None)
_opening = threading.Lock()
_this_thread = threading.local()


def open_index() -> None:
    """Point `database` at this home's index, creating or upgrading it. Cheap when that is done already."""
    path = home.index_file()
    # Each thread has its own connection, which may be to a home that was in use before.
    if getattr(_this_thread, "path", None) != path:
        if not database.is_closed():
            database.close()
        _this_thread.path = path
    with _opening:
        if database.database == str(path):
            return
        database.init(
            str(home.private_file(path)),
            timeout=BUSY_SECONDS,
            # NORMAL survives a killed process. A power cut may undo whole transactions, never part of one.
            pragmas={"synchronous": "normal", "foreign_keys": 1, "secure_delete": "fast"},
        )
        try:
            _migrate()
        except BaseException as error:
            database.init(None)
            if isinstance(error, DatabaseError):
                raise HctxError(f"cannot open the index {path}: {error}") from None
            raise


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
