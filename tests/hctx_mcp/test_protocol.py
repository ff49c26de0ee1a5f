"""What MCP's specification, and the providers that get our schemas, ask of a server."""

import json
import socket
import subprocess
import sys

import anyio
import pytest
from mcp import Client, types
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, LATEST_HANDSHAKE_VERSION

from hctx_core.config import Config
from hctx_mcp import server
from hctx_mcp.workspace import Workspace

pytestmark = pytest.mark.anyio


def nodes(schema):
    yield schema
    for inner in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        yield from nodes(inner)


async def test_schemas_keep_to_what_every_provider_takes(agent):
    for tool in (await agent.client.list_tools()).tools:
        assert tool.input_schema["type"] == "object"
        for node in nodes(tool.input_schema):
            needs = {"object": {"properties", "required"}, "array": {"items"}}.get(node["type"], set())
            assert node.keys() - {"type", "description", "enum"} == needs
            assert "enum" not in node or (node["type"] == "string" and all(node["enum"]))


async def test_a_model_that_must_fill_in_every_argument_can_leave_them_blank(agent):
    ref = (await agent("ctx_index", content="needle", path="", maxFiles=0, include=[])).split()[2].strip(",")
    assert await agent("decompress", ref=ref, lines="", grep="", full=False, page=0) == "needle"
    blank = {"limit": 0, "source": "", "contentType": "all", "sort": "", "project": ""}
    assert "1: needle" in await agent("ctx_search", queries=["needle"], **blank)
    assert ">= 1" in await agent.fails("decompress", ref=ref, page=-1)


@pytest.mark.filterwarnings("ignore:.*roots.*")
@pytest.mark.parametrize(
    ("roots", "arguments", "expected"),
    [
        (["gone", "工程 two", "other"], [], "工程 two"),
        (["other", "项目 one"], [], "项目 one"),
        (["other"], ["--project", "."], "项目 one"),
        (None, [], "项目 one"),
    ],
)
async def test_a_server_started_outside_the_clients_roots_moves_there(
    server_process, tmp_path, roots, arguments, expected
):
    for name in ("工程 two", "other"):
        (tmp_path / name).mkdir()

    async def list_roots(_):
        if roots is None:
            return types.ErrorData(code=types.METHOD_NOT_FOUND, message="No roots after all")
        return types.ListRootsResult(roots=[types.Root(uri=(tmp_path / name).as_uri()) for name in roots])

    server_process.args += arguments
    async with Client(server_process, mode="legacy", list_roots_callback=list_roots) as client:
        where = await client.call_tool("ctx_execute", {"language": "shell", "code": 'basename "$(pwd)"'})
        assert where.content[0].text == f"[exit 0]\n{expected}"
        assert expected in (await client.call_tool("hc_status")).content[0].text


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_a_long_call_reports_progress(project, monkeypatch, mode):
    monkeypatch.setattr(server, "_PROGRESS_SECONDS", 0.01)
    reported = []

    async def note(progress, *_):
        reported.append(progress)
        if len(reported) == 3:
            (project / "flag").touch()

    waiting = {"language": "shell", "code": "until [ -e flag ]; do sleep 0.02; done", "timeout": 30_000}
    async with Client(server.build_server(Workspace.of("", Config, project)), mode=mode) as client:
        assert not (await client.call_tool("ctx_execute", waiting, progress_callback=note)).is_error
    assert reported == sorted(set(reported))


@pytest.mark.parametrize("version", [HANDSHAKE_PROTOCOL_VERSIONS[0], "2099-01-01"])
async def test_the_wire_is_utf_8_whatever_the_code_page_and_closing_it_ends_the_server(
    server_process, version
):
    """By hand, since the mcp package's client would end the server itself."""
    command = [server_process.command, *server_process.args]
    environment = server_process.env | {"PYTHONIOENCODING": "gbk", "no_proxy": "*"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        subprocess.Popen(command, env=environment, **pipes) as process,
    ):

        def send(method, number=None, **params):
            message = {"jsonrpc": "2.0", "method": method, "params": params} | (
                {"id": number} if number else {}
            )
            process.stdin.write(json.dumps(message, ensure_ascii=False).encode() + b"\r\n")
            process.stdin.flush()

        def result():
            return json.loads(process.stdout.readline().decode())["result"]

        try:
            hello = {"capabilities": {}, "clientInfo": {"name": "by hand", "version": "1"}}
            send("initialize", 1, protocolVersion=version, **hello)
            assert result()["protocolVersion"] == min(version, LATEST_HANDSHAKE_VERSION)
            send("notifications/initialized")
            send("tools/call", 2, name="ctx_index", arguments={"content": "x", "source": "中文 😀"})
            assert result()["content"][0]["text"].startswith("Indexed 中文 😀")
            pages = [{"url": f"http://127.0.0.1:{silent.getsockname()[1]}/{n}"} for n in range(50)]
            send("tools/call", 3, name="ctx_fetch_and_index", arguments={"requests": pages})
            silent.settimeout(60)
            with silent.accept()[0]:
                process.stdin.close()
                assert await anyio.to_thread.run_sync(process.wait, 15) == 0
        finally:
            process.kill()


@pytest.mark.skipif(sys.platform != "linux", reason="calls the C library")
def test_the_server_ends_without_running_the_exit_handlers_of_c_libraries(server_process):
    """OpenSSL's handler crashes a download that is under way. This one crashes every time."""
    code = (
        "import ctypes; from hctx_cli.main import main; c = ctypes.CDLL(None); "
        "c.__cxa_atexit(c.abort, None, None); main(['mcp'])"
    )
    ended = subprocess.run([sys.executable, "-c", code], env=server_process.env, input=b"", timeout=60)
    assert ended.returncode == 0


def test_a_client_that_stops_reading_ends_the_server_quietly(server_process):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "x", "version": "1"}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([server_process.command, *server_process.args], **pipes) as process:
        process.stdout.close()
        _, errors = process.communicate(json.dumps(message).encode() + b"\n", timeout=60)
    assert (process.returncode, errors) == (0, b"")
