"""Ending a job's processes, wherever they have gone."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Any

import psutil

MARK = "HCTX_JOB"  # every process of a job inherits this variable, also one that leaves the tree

if sys.platform == "win32":
    OWN_GROUP: dict[str, Any] = {
        "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    }
else:
    OWN_GROUP: dict[str, Any] = {"start_new_session": True}


def end_group(leader: int) -> None:
    """Kills the process group. That is cheap, and misses only processes that left it on purpose."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def end_tree(leader: int, mark: str) -> None:
    """Kills the group, every process that carries the job's mark, and all their descendants."""
    for _ in range(5):  # some may have forked meanwhile
        found = _marked(mark)
        for process in list(found):
            with suppress(psutil.Error):
                found.update(process.children(recursive=True))
        end_group(leader)
        for process in found:
            with suppress(psutil.Error):
                process.kill()
        if not found:
            return


def _marked(mark: str) -> set[psutil.Process]:
    found = set()
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            if (process := psutil.Process(pid)).environ().get(MARK) == mark:
                found.add(process)
    return found
