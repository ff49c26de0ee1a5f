import subprocess
import sys

import pytest

from hctx_core import HctxError
from hctx_core.index import originals
from hctx_core.index.database import database, open_index
from hctx_core.index.heads import HeadRow
from hctx_core.index.ledger import Request
from hctx_core.index.originals import Holder
from hctx_core.index.tables import Block, Holding, Link, OriginalRow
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


@pytest.mark.parametrize("model", [OriginalRow, Block, Link, Holding, HeadRow, Request])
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
