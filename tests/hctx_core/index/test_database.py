import random
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import pytest
from peewee import OperationalError

from hctx_core import HctxError, home
from hctx_core.index import originals
from hctx_core.index.database import INDEX_ERRORS, database, open_index, set_aside_if_damaged
from hctx_core.index.heads import HeadRow
from hctx_core.index.ledger import Request
from hctx_core.index.originals import Holder
from hctx_core.index.tables import Holding, Link, OriginalRow
from hctx_core.original import Child, Original

WRITER = """
import sys
from hctx_core import search
from hctx_core.index.originals import Holder, store
from hctx_core.original import Original
print(flush=True)
input()
for n in range(40):
    texts = [f"shared {n}", f"own {sys.argv[1]} {n}"]
    store([Original(text.encode()) for text in texts], Holder("p", "", "sandbox/content"))
    search.catch_up()
"""


def test_eight_processes_create_and_fill_one_index_at_once():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, str(n)], **pipes) for n in range(8)]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.write(b"\n")
        writer.stdin.flush()
    assert [writer.communicate(timeout=120)[1] for writer in writers] == [b""] * 8
    open_index()
    assert OriginalRow.select().count() == 40 + 8 * 40
    assert (database.pragma("journal_mode"), database.pragma("integrity_check")) == ("wal", "ok")


@pytest.mark.parametrize("model", [OriginalRow, Link, Holding, HeadRow, Request])
def test_the_migrations_make_the_tables_that_the_models_describe(model):
    open_index()
    assert {column.name for column in database.get_columns(model._meta.table_name)} == set(
        model._meta.columns
    )


def test_an_index_of_a_newer_release_is_refused_and_left_alone(hctx):
    open_index()
    database.pragma("user_version", 999)
    assert "from a newer hctx" in hctx("decompress", "ctx://a").stderr
    assert database.pragma("user_version") == 999


def test_a_store_is_all_or_nothing():
    first, orphan = Original(b"first"), Original(b"parent", children=(Child("ctx://missing"),))
    with pytest.raises(Exception, match="NOT NULL"):
        originals.store([first, orphan], Holder("", "", "sandbox/content"))
    assert not originals.exists(first.ref)


def test_a_reference_never_stands_for_two_contents():
    first, second = Original(b"first"), Original(b"second")
    vars(second)["ref"] = first.ref
    with pytest.raises(HctxError, match="share the reference"):
        originals.store([first, second], None)


def test_a_lock_that_was_waited_for_in_vain_is_not_waited_for_again():
    open_index()
    database.timeout, waits = 0.2, []
    database.connection().set_trace_callback(lambda sql: "busy_timeout" in sql and waits.append(sql))
    with closing(sqlite3.connect(home.index_file(), isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        for expected in ([], ["PRAGMA busy_timeout = 100", "PRAGMA busy_timeout = 200"]):
            with pytest.raises(OperationalError, match="locked"):
                originals.store([Original(b"first")], None)
            assert waits == expected
    originals.store([Original(b"first")], None)
    waits.clear()
    originals.store([Original(b"second")], None)
    assert waits == []


@pytest.mark.parametrize("moves_open_files", [sys.platform != "win32", False], ids=["here", "as on Windows"])
@pytest.mark.parametrize("damage", ["header", "tables", "one bit of a text"])
def test_a_damaged_index_is_kept_and_replaced_while_others_have_it_open(
    damage, moves_open_files, monkeypatch
):
    monkeypatch.setattr("hctx_core.index.database._MOVES_OPEN_FILES", moves_open_files)
    original, path = Original(random.Random(1).randbytes(2000)), home.index_file()
    originals.store([original], None)
    database.close()
    content = bytearray(path.read_bytes())
    start, size = {"header": (0, 100), "tables": (4096, len(content) - 4096)}.get(
        damage, (content.find(original.content[1000:1016]), 1)
    )
    content[start : start + size] = bytes(byte ^ 0x40 for byte in content[start : start + size])
    path.write_bytes(content)

    with closing(sqlite3.connect(path)) as other:
        with suppress(sqlite3.DatabaseError):
            other.execute("SELECT * FROM sqlite_master").fetchall()
        with pytest.raises(INDEX_ERRORS) as failure:
            originals.read(originals.find(original.ref).id)
        assert set_aside_if_damaged(failure.value)
        originals.store([original], None)
        assert originals.read(originals.find(original.ref).id) == original.content
        assert (database.pragma("journal_mode"), database.pragma("integrity_check")) == ("wal", "ok")
    assert [aside.read_bytes() for aside in path.parent.glob("index-damaged-*.sqlite")] == [content]


def test_a_command_leaves_all_that_it_wrote_in_the_one_file(hctx):
    assert hctx("init").returncode == 0
    assert [file.name for file in home.index_file().parent.glob("index.sqlite*")] == ["index.sqlite"]


WORKER = """
from concurrent.futures import ThreadPoolExecutor
from hctx_cli.quick_start import skip_last_collection
from hctx_core import home
from hctx_core.index.originals import store
from hctx_core.original import Original
skip_last_collection()
ThreadPoolExecutor().submit(store, [Original(b"kept")], None).result()
"""


def test_a_worker_threads_writes_leave_no_write_ahead_log_behind():
    subprocess.run([sys.executable, "-c", WORKER], check=True)
    assert sum(file.stat().st_size for file in home.index_file().parent.glob("*-wal")) == 0
    assert originals.exists(Original(b"kept").ref)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot delete an open file")
def test_a_deleted_index_is_not_made_again_at_exit():
    subprocess.run([sys.executable, "-c", f"{WORKER}home.index_file().unlink()"], check=True)
    assert not home.index_file().exists()
