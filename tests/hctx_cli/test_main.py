import pytest

from hctx_core import home
from hctx_core.index.database import database, open_index


@pytest.mark.parametrize(
    "words",
    [["stats"], ["status"], ["export", "--list"], ["decompress", "ctx://a"], ["purge", "--all", "-y"]],
)
def test_a_damaged_index_is_one_line(hctx, words):
    open_index()
    pages = [page for (page,) in database.execute_sql("SELECT rootpage FROM sqlite_master WHERE rootpage")]
    size = database.pragma("page_size")
    database.close()
    with home.index_file().open("r+b") as file:
        for page in pages:
            file.seek((page - 1) * size)
            file.write(b"U" * size)
    failed = hctx(*words)
    (line,) = failed.stderr.splitlines()
    assert (failed.returncode, line.startswith("Error: the index cannot be")) == (1, True)


def test_a_file_that_cannot_be_written_is_one_line(hctx):
    home.config_file().mkdir(parents=True)
    (line,) = hctx("config", "set", "profile", "careful").stderr.splitlines()
    assert line.startswith("Error: ")
    assert "config.json" in line
