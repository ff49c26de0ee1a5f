"""A small process that outlives the server by a moment, to end its jobs even after `kill -9`."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from hctx_core import home
from hctx_mcp.sandbox.processes import OWN_GROUP, end_tree


class Watchdog:
    """The server's handle on the watchdog, which ends all jobs when its standard input closes."""

    def __init__(self) -> None:
        self.folder = home.private_folder(home.state_folder() / "runs" / os.urandom(6).hex())
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(self.folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            **OWN_GROUP,
        )

    def watch(self, mark: str, leader: int) -> None:
        self._tell(f"{mark} {leader}\n")

    def release(self, mark: str) -> None:
        self._tell(f"{mark} 0\n")

    def close(self) -> None:
        self._process.communicate()

    def _tell(self, line: str) -> None:
        if self._process.stdin and not self._process.stdin.closed:
            with suppress(OSError):  # if someone ended the watchdog, jobs still run
                self._process.stdin.write(line.encode())


def _watch(folder: Path) -> None:
    leaders: dict[str, int] = {}
    for mark, leader in map(str.split, sys.stdin):
        leaders[mark] = int(leader)
        if not leaders[mark]:
            del leaders[mark]
    for mark, pid in leaders.items():
        end_tree(pid, mark)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _watch(Path(sys.argv[1]))
