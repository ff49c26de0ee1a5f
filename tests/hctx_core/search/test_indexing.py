import subprocess
import sys

import pytest

from hctx_core import home
from hctx_core.index import originals
from hctx_core.index.database import database
from hctx_core.search import catch_up, compact, forget, indexing

LOG = "".join(f"line {n} of the log\n" for n in range(40_000))


def covered_bytes():
    return database.execute_sql('SELECT sum("end" - start) FROM chunk').fetchone()[0]


def test_many_processes_index_each_byte_once(keep, found):
    keep(LOG)
    keep("")
    code = "from hctx_core.search import indexing; indexing.BATCH_BYTES = 65536; indexing.catch_up()"
    workers = [subprocess.Popen([sys.executable, "-c", code]) for _ in range(3)]
    assert [worker.wait() for worker in workers] == [0, 0, 0]
    assert covered_bytes() == len(LOG)
    assert not database.execute_sql("SELECT * FROM unindexed").fetchall()
    assert "line 39999 of the log" in found("39999")[0]


def test_an_interrupted_run_is_carried_on(keep, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(indexing, "BATCH_BYTES", 65536)
    keep(LOG)
    with pytest.raises(KeyboardInterrupt):
        catch_up(interrupt)
    assert 0 < covered_bytes() < len(LOG)
    catch_up()
    assert covered_bytes() == len(LOG)


def test_forgetting_leaves_no_trace_and_spares_the_rest(keep, found):
    secret = originals.find(keep("# Plan\nshared xylophoneSecret 机密\n", "title"))
    keep("shared words")
    catch_up()
    with database.atomic():
        forget([secret.id])
        secret.delete_instance()
    assert found("shared") == ["shared words"]
    assert [term for (term,) in database.execute_sql("SELECT term FROM term")] == ["share", "word"]
    compact()
    database.execute_sql("VACUUM")
    database.pragma("wal_checkpoint(TRUNCATE)")
    assert b"xylophon" not in home.index_file().read_bytes()
