"""Tells a launch's agent from the programs that it runs, which inherit its route to us."""

from contextlib import suppress

import psutil

type Address = tuple[str, int]


class AgentProcess:
    """The agent is the launch's first process to call a model, since it runs nothing before it has."""

    def __init__(self, launch_pid: int) -> None:
        self._launch_pid = launch_pid
        self._process: psutil.Process | None = None

    def started(self, caller: Address) -> bool:
        """Whether a child of the agent owns this address. In doubt, no: the agent needs our tools."""
        with suppress(psutil.Error):
            if self._process and self._process.is_running():
                # A forked child holds the agent's sockets too.
                return not _holds(self._process, caller) and bool(_holder_under(self._process, caller))
            self._process = _holder_under(psutil.Process(self._launch_pid), caller)
        return False


def _holder_under(ancestor: psutil.Process, address: Address) -> psutil.Process | None:
    for process in ancestor.children(recursive=True):
        with suppress(psutil.Error):
            if _holds(process, address):
                return process
    return None


def _holds(process: psutil.Process, address: Address) -> bool:
    return any(connection.laddr == address for connection in process.net_connections("tcp"))
