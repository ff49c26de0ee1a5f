"""`ctx_execute`, `ctx_execute_file` and `ctx_job`: run code, and get only what it prints."""

from typing import Annotated

import anyio
from msgspec import Meta

from hctx_core import HctxError
from hctx_core.index.database import INDEX_ERRORS
from hctx_core.shell import powershell_edition
from hctx_core.tools.arguments import Arguments
from hctx_mcp.sandbox.job import Job
from hctx_mcp.sandbox.output import Output, Run, is_kept_whole, report
from hctx_mcp.sandbox.runtimes import Language
from hctx_mcp.tool import Reply, Tool
from hctx_mcp.workspace import Workspace

DEFAULT_TIMEOUT = 120_000
_BACKGROUND_WAIT = 2000
# For the descriptions. A model writes bash unless it is told otherwise.
WHICH_SHELL = f" The shell is {edition}, not bash." if (edition := powershell_edition()) else ""

Milliseconds = Annotated[int, Meta(ge=0, le=86_400_000, description="ms")]


class Execute(Arguments):
    language: Language
    code: str
    timeout: Milliseconds = 0
    background: bool = False
    cwd: str = ""
    intent: str = ""


class ExecuteFile(Arguments):
    path: str
    language: Language
    code: str
    timeout: Milliseconds = 0
    intent: str = ""


class ReadJob(Arguments):
    id: int = 0
    stop: bool = False
    timeout: Milliseconds = 0


async def execute(call: Execute, workspace: Workspace) -> Reply:
    jobs, cwd = workspace.jobs, workspace.path(call.cwd)
    job = await jobs.start(call.language, call.code, cwd, workspace.policy(), background=call.background)
    if not call.background:
        await jobs.finish(job, call.timeout or DEFAULT_TIMEOUT)
        return await _reply("ctx_execute", job, workspace, call.intent)
    number = jobs.keep_in_background(job)
    try:
        await job.wait((call.timeout or _BACKGROUND_WAIT) / 1000)
    except BaseException:  # cancelled, so nobody would learn its number
        await jobs.abandon(job)
        raise
    return await _reply("ctx_execute", job, workspace, call.intent, number)


async def execute_file(call: ExecuteFile, workspace: Workspace) -> Reply:
    file = workspace.path(call.path)
    job = await workspace.jobs.start(
        call.language, call.code, workspace.folder, workspace.policy(), file=file
    )
    await workspace.jobs.finish(job, call.timeout or DEFAULT_TIMEOUT)
    return await _reply("ctx_execute_file", job, workspace, call.intent)


async def read_job(call: ReadJob, workspace: Workspace) -> Reply:
    background = workspace.jobs.background
    if (job := background.get(call.id)) is None:
        rows = [
            f"job {n}, {job.describe_end() if not job.running else 'running'}: {job.title}"
            for n, job in background.items()
        ]
        listing = "\n".join(rows) or "There are no background jobs."
        if call.id or call.stop:
            raise HctxError(f"There is no job {call.id}.\n{listing}")
        return Reply(listing)
    await job.wait(call.timeout / 1000)
    if call.stop and job.running:
        await job.stop("stopped")
        return (await _reply("ctx_job", job, workspace, "", call.id))._replace(failed=False)
    return await _reply("ctx_job", job, workspace, "", call.id)


async def _reply(tool: str, job: Job, workspace: Workspace, intent: str, number: int = 0) -> Reply:
    """The status comes first, where the output cannot imitate it."""
    running, failed = job.running, job.failed
    status = f"running as job {number}; ctx_job reads or stops it" if running else job.describe_end()
    stdout, stderr = job.take_output()

    def sections() -> list[str]:
        whole = is_kept_whole(tool, job.command, workspace.config)
        run = Run(job.title, workspace.holder(), failed, whole, intent.strip())
        return report((Output.of(stdout), Output.of(stderr)), run)

    try:
        text = "\n".join([f"[{status}]", *await anyio.to_thread.run_sync(sections)])
    except (OSError, *INDEX_ERRORS) as error:
        text, failed = f"[{status}]\nThe code ran, but its output could not be kept: {error}", True
    finally:
        if not running:
            workspace.jobs.discard(job)
    return Reply(text, failed, taken=stdout.size + stderr.size)


CTX_EXECUTE = Tool(
    "ctx_execute",
    "Run code in the project; only what it prints enters the context. Output over 5 KB is stored under a ref "
    "and digested; intent says what to look for in it. Default timeout 120 s. background: keep running, see "
    f"ctx_job.{WHICH_SHELL}",
    Execute,
    execute,
    "runs",
)
CTX_EXECUTE_FILE = Tool(
    "ctx_execute_file",
    "Run code over a big file, without reading it. Like ctx_execute, with the file's text in FILE_CONTENT "
    "and its path in FILE_CONTENT_PATH (lower case in elixir).",
    ExecuteFile,
    execute_file,
    "runs",
)
CTX_JOB = Tool(
    "ctx_job",
    "Read a background job's new output, or stop it. Waits up to timeout for its end. No id: list jobs.",
    ReadJob,
    read_job,
    "deletes",
)
