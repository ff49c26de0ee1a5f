import os
import subprocess
import sys
from pathlib import Path

from launchers.setup.journal import read_journal


def run_unread(*arguments):
    """Into a pipe whose reader has left."""
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe:
        command = [sys.executable, "-P", "-m", "hctx_cli", *arguments]
        done = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, timeout=120, check=False)
    assert (done.returncode, done.stderr) == (0, b"")


def test_setup_and_uninstall_finish_although_nobody_reads(machine, home):
    before = machine.users_files()
    run_unread("setup", "claude-code", "codex", "--hooks")
    assert [set(read_journal().features(each)) for each in ("claude-code", "codex")] == [
        {"server", "hooks"}
    ] * 2
    run_unread("uninstall", "--purge", "--yes")
    assert (machine.users_files(), home.exists()) == (before, False)


def test_a_result_file_is_written_although_nobody_reads(tmp_path):
    transcript = Path(__file__).parent / "replay" / "samples" / "codex.jsonl"
    run_unread("replay", transcript, "--html", tmp_path / "a.html")
    assert (tmp_path / "a.html").exists()
