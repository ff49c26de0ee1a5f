"""Nothing that a job started outlives it."""

import signal
import sys

import anyio
import psutil
import pytest
from mcp import Client

pytestmark = [pytest.mark.anyio, pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX process ids")]

ESCAPE = "import subprocess; print(subprocess.Popen(['sleep', '300'], start_new_session=True).pid)"
# A plain child, an orphan in a session of its own, and the shell itself.
TREE = f"""sleep 300 & echo $! >> pids; "{sys.executable}" -c "{ESCAPE}" >> pids; echo $$ >> pids
while :; do sleep 0.1; done"""


async def started(project, count=3):
    with anyio.fail_after(30):
        while not (file := project / "pids").exists() or len(file.read_text().split()) < count:
            await anyio.sleep(0.02)
    return [int(pid) for pid in file.read_text().split()]


async def ended(pids):
    def alive(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    with anyio.move_on_after(20):
        while any(map(alive, pids)):
            await anyio.sleep(0.02)
    return not any(map(alive, pids))


async def test_a_timeout_ends_the_tree(agent, project):
    await agent.fails("ctx_execute", language="shell", code=TREE, timeout=1500)
    assert await ended(await started(project))


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("ctx_execute", {"language": "shell", "code": TREE}),
        ("ctx_execute", {"language": "shell", "code": TREE, "background": True, "timeout": 100_000}),
        ("ctx_batch_execute", {"commands": [{"label": "a", "command": TREE}]}),
    ],
)
async def test_cancelling_ends_the_tree_and_the_server_answers_meanwhile(
    server_process, project, tool, arguments
):
    async with Client(server_process) as client:
        async with anyio.create_task_group() as calls:
            calls.start_soon(client.call_tool, tool, arguments)
            pids = await started(project)
            assert not (await client.call_tool("hc_search", {"query": "x"})).is_error
            calls.cancel_scope.cancel()
        assert await ended(pids)


@pytest.mark.parametrize("signal_name", ["", "SIGINT", "SIGKILL"])
async def test_the_servers_end_ends_the_tree_and_its_files(server_process, project, home, signal_name):
    async with Client(server_process) as client:
        await client.call_tool(
            "ctx_execute", {"language": "shell", "code": TREE, "background": True, "timeout": 1}
        )
        pids = await started(project)
        server = psutil.Process(pids[-1]).parent()
        helpers = [child.pid for child in server.children()]
        if signal_name:
            server.send_signal(signal.Signals[signal_name])
            assert await ended([server.pid])  # though its input is still open
    assert await ended(pids + helpers)
    assert not list((home / "state" / "runs").iterdir())


async def test_a_jobs_files_go_while_the_server_runs(agent, home):
    script = await agent("ctx_execute", language="shell", code='echo "$0"')
    assert str(home / "state" / "runs") in script
    with anyio.fail_after(20):
        while list((home / "state" / "runs").glob("*/*")):
            await anyio.sleep(0.02)


async def test_a_child_left_behind_does_not_hold_the_call(agent, project):
    answer = await agent("ctx_execute", language="shell", code="sleep 300 & echo $! > pids; echo done")
    assert answer == "[exit 0; what it left running was ended]\ndone"
    assert await ended(await started(project, 1))


async def test_a_background_job_is_read_in_parts_and_stopped(agent, project):
    code = "echo one; until [ -e flag ]; do sleep 0.02; done; echo two; echo $$ > pids; sleep 300"
    first = await agent("ctx_execute", language="shell", code=code, background=True, timeout=100)
    assert first.startswith("[running as job 1")
    assert (await agent("ctx_job")).startswith("job 1, running: echo one")
    (project / "flag").touch()
    pids = await started(project, 1)
    last = await agent("ctx_job", id=1, stop=True)
    assert last.startswith("[stopped]")
    assert [*first.split("\n")[1:], *last.split("\n")[1:]] == ["one", "two"]
    assert await ended(pids)
    assert "There is no job 1" in await agent.fails("ctx_job", id=1)


async def test_a_background_jobs_failure_shows(agent):
    await agent(
        "ctx_execute",
        language="shell",
        code="until [ -e flag ]; do sleep 0.02; done; exit 5",
        background=True,
        timeout=1,
    )
    await agent("ctx_execute", language="shell", code="touch flag")
    assert await agent.fails("ctx_job", id=1, timeout=20_000) == "[exit 5]"
