import os
import sys
from pathlib import Path

import click
import pytest

from hctx_cli.main import main
from hctx_core import home
from hctx_core.index import originals
from hctx_core.index.database import database, open_index
from hctx_core.original import Original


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


@pytest.mark.parametrize(
    ("command", "is_expanded"), [("launch", False), ("handoff", False), ("replay", True)]
)
def test_on_windows_only_file_names_are_expanded_and_never_a_prompt(monkeypatch, command, is_expanded):
    monkeypatch.setattr(sys, "argv", ["hctx", command])
    monkeypatch.setattr(click.Group, "main", lambda self, **options: options["windows_expand_args"])
    assert main.main() is is_expanded


def test_a_pipe_gets_utf_8_whatever_the_code_page(hctx, tmp_path):
    (tmp_path / "说明.txt").write_text("连接超时之后重试", "utf-8")
    options = {"text": False, "cwd": tmp_path, "env": os.environ | {"PYTHONIOENCODING": "cp1252"}}
    assert hctx("index", "说明.txt", **options).returncode == 0
    assert "连接超时".encode() in hctx("search", "超时", **options).stdout
    assert "没有".encode() in hctx("launch", "没有", **options).stderr


@pytest.mark.parametrize("command", ["search", "decompress"])
def test_reading_the_index_imports_no_slow_module_that_it_does_not_need(hctx, command):
    originals.store([text := Original(b"one line")], originals.Holder("", "", "sandbox/content"))
    argument = "one" if command == "search" else text.ref
    done = hctx(command, argument, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "one line" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "peewee" in imported
    assert not imported & {"hctx_core.digest.signs", "pathspec", "rapidfuzz", "regex"}


@pytest.mark.skipif(sys.platform == "win32", reason="there a folder in use cannot be deleted")
def test_a_deleted_working_directory_is_named_as_the_cause(machine):
    machine.install("agent")
    Path.cwd().rmdir()
    assert machine.hctx("search", "word", code=1) == "Error: the current folder no longer exists\n"
    assert "the current folder no longer exists" in machine.hctx("launch", "--", "agent")
