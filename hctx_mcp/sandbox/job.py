"""One run of some code: its commands one after another, their output, and how it ended."""

import asyncio
import os
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

from hctx_mcp.sandbox.processes import MARK, OWN_GROUP, end_group, end_tree
from hctx_mcp.sandbox.runtimes import Command
from hctx_mcp.sandbox.spool import Spool
from hctx_mcp.sandbox.watchdog import Watchdog

# How long output is still read after the code ends: enough for a `tee`, but not for a `sleep 40 &`.
_LAST_OUTPUT_SECONDS = 0.25


class _Listener(asyncio.SubprocessProtocol):
    """Reports the process's exit and the end of its output apart: a child may keep the output open."""

    def __init__(self, job: "Job") -> None:
        self._job = job
        self.exited, self.drained = asyncio.Event(), asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._job.spools[fd - 1].write(data)

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()


class Job:
    def __init__(self, title: str, scratch: Path, watchdog: Watchdog) -> None:
        self.title, self.scratch = title, scratch
        self.spools = self._new_spools()
        self.command = ""  # its code, if that is shell
        self.keeps_children = False  # a background job lasts while anything of it still has its output open
        self._watchdog = watchdog
        self._mark = os.urandom(8).hex()
        self._task: asyncio.Task[None] | None = None
        self._stop = asyncio.Event()
        self._status: int | None = None
        self._stopped_because = ""
        self._ended_leftovers = False

    @property
    def running(self) -> bool:
        return self._task is not None and not self._task.done()

    @property
    def failed(self) -> bool:
        return not self.running and (self._status != 0 or bool(self._stopped_because))

    def start(self, commands: list[Command], cwd: Path, environment: dict[str, str]) -> None:
        self._task = asyncio.create_task(self._run_all(commands, cwd, environment | {MARK: self._mark}))

    async def wait(self, seconds: float | None) -> None:
        if self._task:
            await asyncio.wait([self._task], timeout=seconds)

    async def stop(self, reason: str) -> None:
        if self.running:
            self._stopped_because = reason
            self._stop.set()
            await self.wait(None)

    def take_output(self) -> tuple[Spool, Spool]:
        """Standard output and error since they were last taken."""
        taken, self.spools = self.spools, self._new_spools()
        for spool in taken:
            spool.close()
        return taken

    def describe_end(self) -> str:
        if self._stopped_because or self._status is None:
            return self._stopped_because
        if self._status < 0:
            return f"killed by signal {-self._status} ({signal.strsignal(-self._status)})"
        return f"exit {self._status}" + ("; what it left running was ended" if self._ended_leftovers else "")

    def _new_spools(self) -> tuple[Spool, Spool]:
        return Spool(self.scratch / os.urandom(6).hex()), Spool(self.scratch / os.urandom(6).hex())

    async def _run_all(self, commands: list[Command], cwd: Path, environment: dict[str, str]) -> None:
        try:
            for command in commands:
                await self._run(command, cwd, environment)
                if self._status != 0 or self._stop.is_set():
                    return
        except (OSError, ValueError) as error:
            self._stopped_because = f"could not start: {error}"

    async def _run(self, command: Command, cwd: Path, environment: dict[str, str]) -> None:
        with ExitStack() as files:
            given = command.standard_input
            transport, listener = await asyncio.get_running_loop().subprocess_exec(
                lambda: _Listener(self),
                *command.arguments,
                stdin=files.enter_context(given.open("rb")) if given else subprocess.DEVNULL,
                cwd=cwd,
                env=environment,
                **OWN_GROUP,
            )
        leader = transport.get_pid()
        self._watchdog.watch(self._mark, leader)
        try:
            await _first(listener.drained if self.keeps_children else listener.exited, self._stop)
            if not self._stop.is_set():
                await _first(listener.drained, seconds=_LAST_OUTPUT_SECONDS)
            if listener.drained.is_set():
                end_group(leader)
            else:
                self._ended_leftovers = True
                await asyncio.to_thread(end_tree, leader, self._mark)
                await _first(listener.drained, seconds=1)
            self._status = transport.get_returncode()
            self._watchdog.release(self._mark)
        finally:
            transport.close()


async def _first(*events: asyncio.Event, seconds: float | None = None) -> None:
    waits = [asyncio.create_task(event.wait()) for event in events]
    try:
        await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for wait in waits:
            wait.cancel()
