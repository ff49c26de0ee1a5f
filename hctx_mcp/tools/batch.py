"""`ctx_batch_execute`: several commands and the questions about their output, in one round trip."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Literal

import anyio
from msgspec import Meta

from hctx_core import HctxError
from hctx_core.digest import FULL_BUDGET
from hctx_core.index.database import INDEX_ERRORS
from hctx_core.rules.policy import Policy
from hctx_core.tools.arguments import Arguments
from hctx_mcp.sandbox.output import BRIEF_BUDGET, WHOLE_BYTES, Output, Run, is_kept_whole, report
from hctx_mcp.tool import Reply, Tool
from hctx_mcp.tools.execute import DEFAULT_TIMEOUT, WHICH_SHELL, Milliseconds
from hctx_mcp.tools.search import answer_queries, refreshed_scope
from hctx_mcp.workspace import Workspace

_HITS_PER_QUERY = 3
_ALWAYS_WHOLE = 1200


class Step(Arguments):
    label: str
    command: str


class Batch(Arguments):
    commands: Annotated[list[Step], Meta(min_length=1, max_length=200)]
    queries: list[str] = []  # noqa: RUF012 (msgspec copies it)
    timeout: Milliseconds = 0
    concurrency: Annotated[int, Meta(ge=1, le=32)] = 1
    cwd: str = ""
    query_scope: Literal["batch", "global"] = "batch"


@dataclass
class _Result:
    step: Step
    status: str = ""
    failed: bool = True
    outputs: list[Output] = field(default_factory=list)
    sections: list[str] = field(default_factory=list)


async def batch(call: Batch, workspace: Workspace) -> Reply:
    results = [_Result(step) for step in call.commands]
    waiting, policy = iter(results), workspace.policy()

    async def work() -> None:
        for result in waiting:
            try:
                await _run(result, call, policy, workspace)
            except (HctxError, OSError, *INDEX_ERRORS) as error:
                result.status = f"{result.status or 'not run'}: {error}"

    async with anyio.create_task_group() as workers:
        for _ in range(call.concurrency):
            workers.start_soon(work)

    failures = sum(result.failed for result in results)
    rows = [f"[{failures} of {len(results)} commands failed]"] if failures else []
    for result in results:
        rows += [f"## {result.step.label} [{result.status}]", *result.sections]
    outputs = [output for result in results for output in result.outputs]
    refs = tuple(output.ref for output in outputs if output.ref)
    if call.queries and (refs or call.query_scope == "global"):
        within = refs if call.query_scope == "batch" else ()
        rows.append(await anyio.to_thread.run_sync(_answer, call.queries, within, workspace))
    return Reply("\n".join(rows), failures == len(results), taken=sum(output.printed for output in outputs))


def _answer(queries: list[str], refs: tuple[str, ...], workspace: Workspace) -> str:
    scope = replace(refreshed_scope("", workspace), refs=refs)
    return answer_queries(queries, scope, _HITS_PER_QUERY, workspace)


async def _run(result: _Result, call: Batch, policy: Policy, workspace: Workspace) -> None:
    job = await workspace.jobs.start("shell", result.step.command, workspace.path(call.cwd), policy)
    await workspace.jobs.finish(job, call.timeout or DEFAULT_TIMEOUT)
    result.status, result.failed = job.describe_end(), job.failed
    stdout, stderr = job.take_output()

    def keep() -> None:
        outputs, holder = (Output.of(stdout), Output.of(stderr)), workspace.holder(result.step.label)
        for output in outputs:
            output.store(job.title, holder)  # small ones too, for the queries
        # With queries, their hits are the answer, and the outputs share the room of one.
        whole = max(WHOLE_BYTES // len(call.commands), _ALWAYS_WHOLE) if call.queries else WHOLE_BYTES
        budget = BRIEF_BUDGET if call.queries else FULL_BUDGET
        result.outputs = list(outputs)
        run = Run(
            job.title, holder, job.failed, is_kept_whole("ctx_batch_execute", job.command, workspace.config)
        )
        result.sections = report(outputs, run, whole_bytes=whole, budget=budget)

    try:
        await anyio.to_thread.run_sync(keep)
    finally:
        workspace.jobs.discard(job)


CTX_BATCH_EXECUTE = Tool(
    "ctx_batch_execute",
    "Run several shell commands and answer queries from their output. Each is indexed under its label; "
    f"query_scope global asks all stored text. timeout is per command.{WHICH_SHELL}",
    Batch,
    batch,
    "runs",
)
