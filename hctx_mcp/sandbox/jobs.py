"""A server's jobs: starting one within the client's rules, and keeping those in the background."""

import os
import re
import shutil
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import anyio

from hctx_core import HctxError, home
from hctx_core.rules.confinement import confining_command
from hctx_core.rules.policy import Policy
from hctx_core.sources.files import read_as_utf_8
from hctx_mcp.afterwards import after_the_answer
from hctx_mcp.sandbox.job import Job
from hctx_mcp.sandbox.runtimes import PATH_VARIABLE, RUNTIMES, TEXT_VARIABLE, Command, Language, Program
from hctx_mcp.sandbox.watchdog import Watchdog

# Defaults under the user's own environment. Without them a killed Python loses what it had printed, and on
# Windows fails to print what the code page lacks.
_DEFAULTS = {"PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8", "DOTNET_NOLOGO": "1"}


class Jobs:
    def __init__(self) -> None:
        self.background: dict[int, Job] = {}
        self._watchdog: Watchdog | None = None
        self._numbers: Iterator[int] = count(1)
        self._runs: Iterator[int] = count(1)

    async def start(
        self,
        language: Language,
        code: str,
        cwd: Path,
        policy: Policy,
        *,
        file: Path | None = None,
        background: bool = False,
    ) -> Job:
        self._watchdog = self._watchdog or Watchdog()
        scratch = home.private_folder(self._watchdog.folder / str(next(self._runs)))
        try:
            program = Program(code, scratch, cwd, has_file=file is not None)
            commands, environment = await anyio.to_thread.run_sync(_prepare, language, program, policy, file)
        except BaseException:
            shutil.rmtree(scratch, ignore_errors=True)
            raise
        job = Job(str(file or " ".join(code[:400].split())[:120]), scratch, self._watchdog)
        job.keeps_children = background
        job.command = code if language == "shell" else ""
        job.start(commands, cwd, environment)
        return job

    async def finish(self, job: Job, milliseconds: int) -> None:
        """Wait for its end. If the time is up or the call is cancelled, end it."""
        try:
            await job.wait(milliseconds / 1000)
            await job.stop(f"timed out after {milliseconds} ms; all its processes were ended")
        except BaseException:
            await self.abandon(job)
            raise

    async def abandon(self, job: Job) -> None:
        with anyio.CancelScope(shield=True):
            await job.stop("cancelled")
        self.discard(job)

    def keep_in_background(self, job: Job) -> int:
        self.background[number := next(self._numbers)] = job
        return number

    def discard(self, job: Job) -> None:
        job.take_output()
        self.background = {number: other for number, other in self.background.items() if other is not job}
        after_the_answer(lambda: shutil.rmtree(job.scratch, ignore_errors=True))  # or else the watchdog does

    async def close(self) -> None:
        for job in list(self.background.values()):
            await self.abandon(job)
        if self._watchdog:
            self._watchdog.close()
            self._watchdog = None


def _prepare(
    language: Language, program: Program, policy: Policy, file: Path | None
) -> tuple[list[Command], dict[str, str]]:
    if not program.cwd.is_dir():
        raise HctxError(f"cwd: {program.cwd} is not a folder.")
    if policy.restricts_code:
        from hctx_core.rules.commands import check_code  # loads the shell grammar

        check_code(policy, language, program.code, program.cwd)
    environment = _DEFAULTS | dict(os.environ)
    if file:
        policy.check_read(file)
        (text := program.scratch / "text").write_bytes(_content(file, program.code))
        environment |= {PATH_VARIABLE: str(file), TEXT_VARIABLE: str(text)}
    commands = RUNTIMES[language](program)
    if policy.limits:
        confine = confining_command(policy.limits, program.scratch)
        commands = [command._replace(arguments=[*confine, *command.arguments]) for command in commands]
        environment |= dict.fromkeys(("TMPDIR", "XDG_CACHE_HOME", "GOCACHE"), str(program.scratch))
    return commands, environment


def _content(file: Path, code: str) -> bytes:
    """Read only if the code uses it, so that a huge or binary file can be worked on by its path."""
    if not file.is_file():
        raise HctxError(f"path: {file} is not a file.")
    if not re.search(r"(?i)FILE_CONTENT\b", code):
        return b""
    try:
        return read_as_utf_8(file).replace(b"\r\n", b"\n")
    except HctxError as error:
        raise HctxError(f"{error} Open it through FILE_CONTENT_PATH, without naming FILE_CONTENT.") from None
