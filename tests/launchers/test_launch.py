"""`hctx launch` with the real proxy, and a stand-in where the client would be."""

import hashlib
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from hctx_cli.simulator.provider import Call, Reply
from hctx_core.clients import CLIENTS
from launchers import daemon
from tests.internet import small_internet

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in client is a shell script")

PLAIN_CHANNEL = "https://api2-v2.qoder.sh/model"
SIGNED = {"Authorization": "Bearer COSY.made-up.signature"}
ROUTED_ONLY = [client for client in CLIENTS if client.recipe and not client.recipe.documents]


class Session:
    def __init__(self, process):
        self.process = process
        started = json.loads(process.stdout.readline())
        self.arguments, self.environment = started["arguments"], started["environment"]

    def work(self, url, steps, **options):
        print(json.dumps({"url": url, "steps": steps, **options}), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline() or self.process.stderr.read())

    def end(self, code=0):
        """Returns what was said to the user."""
        _, said = self.process.communicate(json.dumps({"exit": code}) + "\n", timeout=60)
        assert self.process.returncode == code, said
        return said


@pytest.fixture
def internet(tmp_path):
    with small_internet(tmp_path) as internet:
        internet.password = "me:s3cret-word"
        internet.provider.script = lambda prompt: Reply(
            calls=(Call("Bash", {"command": f"make {prompt.tokens}"}),)
        )
        yield internet


@pytest.fixture
def launch(tmp_path, hctx, free_port, internet):
    hctx("config", "set", "compression.port", free_port)
    for program in (
        "qoderclicn",
        "claude",
        "gemini",
        "opencode",
        "my-agent",
        *(each.recipe.programs[0] for each in ROUTED_ONLY),
    ):
        script = Path(__file__).with_name("stand_in_client.py")
        (tmp_path / program).write_text(f'#!/bin/sh\nexec "{sys.executable}" "{script}" "$@"\n')
        (tmp_path / program).chmod(0o755)
    processes = []

    def launch(*arguments, cwd=tmp_path, **variables):
        clean = {name: os.environ[name] for name in ("HOME", "HYPERCONTEXT_HOME")}
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "hctx_cli", "launch", *arguments],
            env=clean | internet.variables() | {"PATH": str(tmp_path)} | variables,
            cwd=cwd,
            text=True,
            start_new_session=True,
            **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
        )
        processes.append(process)
        return Session(process)

    yield launch
    for process in processes:
        with process:
            process.terminate()
    hctx("stop")


def arrived_unchanged(internet, sent):
    return hashlib.sha256(internet.provider.received[-1].raw).hexdigest() == sent


def test_qoders_plain_channel_is_folded(launch, internet, hctx, home):
    hctx("config", "set", "models.tiny.window", 100_000)
    session = launch("qoder", "--help-me", "a b & c", "--", "-x")
    assert session.arguments[-4:] == ["--help-me", "a b & c", "--", "-x"]
    assert not arrived_unchanged(internet, session.work(PLAIN_CHANNEL, 50, model="tiny"))
    assert "<episode ctx://" in internet.provider.received[-1].text
    assert not [file for file in home.rglob("*") if file.is_file() and b"s3cret-word" in file.read_bytes()]
    before, saved, resume = session.end(3).splitlines()
    assert "add a model with your own key" in before
    assert "input tokens instead of an estimated" in saved
    assert "$" not in saved
    assert resume.endswith("Resume it with: hctx launch qoder-cn --continue")


@pytest.mark.parametrize(
    ("url", "why"),
    [
        (PLAIN_CHANNEL, "the request is signed over its body"),
        ("https://api3.qoder.sh/algo", "no request that we can read"),
    ],
)
def test_qoders_signed_requests_pass_byte_for_byte(launch, internet, url, why):
    session = launch("qoder")
    assert arrived_unchanged(internet, session.work(url, 40, headers=SIGNED))
    assert internet.provider.received[-1].headers["authorization"] == SIGNED["Authorization"]
    assert f"Nothing was saved: {why}" in session.end()


def test_a_killed_proxy_comes_back_with_the_launchs_route(launch, internet, hctx):
    hctx("start")  # knowing neither the company's proxy nor its root
    session = launch("claude", ANTHROPIC_BASE_URL="https://llm.example.com")
    assert session.environment["HTTPS_PROXY"] == internet.variables()["HTTPS_PROXY"]
    session.work("$ANTHROPIC_BASE_URL", 1, wire="anthropic")
    killed = daemon.find_proxy()
    killed.process.kill()
    deadline = time.monotonic() + 60
    while not ((proxy := daemon.find_proxy()) and proxy.record != killed.record and proxy.health()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    session.work("$ANTHROPIC_BASE_URL", 1)
    assert internet.visits == ["llm.example.com"] * 2
    session.end()


def test_stop_refuses_while_a_client_runs_unless_forced(launch, hctx):
    session = launch("claude")
    refused = hctx("stop")
    assert (refused.returncode, f"claude-code (pid {session.process.pid})" in refused.stderr) == (1, True)
    assert hctx("ca", "rotate").returncode == 1
    assert hctx("stop", "--force").stdout == "Stopped.\n"
    session.end()
    assert hctx("stop").stdout == "The proxy is not running.\n"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_reaches_the_client_and_shows_in_the_exit_code(launch, number):
    session = launch("claude")
    session.process.send_signal(number)
    assert session.process.wait(60) == 128 + number


def test_a_launch_inside_a_launch_keeps_the_users_proxy(launch, internet):
    outer = launch("claude")
    inner = launch("qoder", **outer.environment)
    inner.work(PLAIN_CHANNEL, 1)
    assert internet.visits == ["api2-v2.qoder.sh"]


@pytest.mark.parametrize(
    ("variables", "why"),
    [
        ({"HTTPS_PROXY": "quic://127.0.0.1:1"}, "your proxy's scheme is not one of"),
        ({"HTTPS_PROXY": "http://127.0.0.1:1"}, "your proxy at 127.0.0.1:1 does not answer"),
        ({"CLAUDE_CODE_USE_BEDROCK": "1"}, "requests to Bedrock are signed"),
    ],
)
def test_the_client_runs_directly_when_we_would_be_in_its_way(launch, variables, why):
    session = launch("claude", "-p", "hi", **variables)
    assert session.arguments == ["-p", "hi"]
    assert variables.items() <= session.environment.items()
    assert f"Running Claude Code directly, with nothing folded: {why}" in session.end()


def test_a_subscription_is_explained_once_and_can_be_left_alone(launch, internet, hctx):
    login = {"CLAUDE_CODE_OAUTH_TOKEN": "sk-ant-oat-made-up"}
    order = {"wire": "anthropic", "headers": {"Authorization": "Bearer sk-ant-oat-made-up"}}
    session = launch("claude", **login)
    assert not arrived_unchanged(internet, session.work("$ANTHROPIC_BASE_URL", 35, **order))
    explained, saved = session.end().splitlines()
    assert explained.endswith("hctx config set clients.claude-code.foldSubscription false")
    assert ("input tokens" in saved, "$" in saved) == (True, False)
    hctx("config", "set", "clients.claude-code.foldSubscription", "false")
    session = launch("claude", **login)
    assert arrived_unchanged(internet, session.work("https://api.anthropic.com", 35, **order))
    assert session.end() == "hctx: Nothing was saved: clients.claude-code.foldSubscription is not true.\n"


@pytest.mark.parametrize("opted_in", [False, True])
def test_a_google_login_is_folded_only_if_the_user_opts_in(launch, internet, hctx, opted_in):
    if opted_in:
        hctx("config", "set", "clients.gemini-cli.foldSubscription", "true")
    session = launch("gemini")
    sent = session.work("https://cloudcode-pa.googleapis.com", 35, wire="code-assist")
    assert arrived_unchanged(internet, sent) != opted_in


@pytest.mark.parametrize(("own", "retries"), [({}, "0"), ({"NPM_CONFIG_FETCH_RETRIES": "5"}, None)])
def test_opencode_starts_without_npms_retries_unless_the_user_has_set_them(launch, own, retries):
    session = launch("opencode", **own)
    assert session.environment.get("npm_config_fetch_retries") == retries
    session.end()


def test_any_command_is_folded_and_served_our_tools(launch, internet, hctx):
    hctx("config", "set", "models.tiny.window", 100_000)
    session = launch("--", "my-agent", "--help-me", "a b")
    assert session.arguments == ["--help-me", "a b"]
    session.work("https://api.deepseek.com", 50, model="tiny", tools=["Bash"])
    assert "<episode ctx://" in internet.provider.received[-1].text
    assert b'"decompress"' in internet.provider.received[-1].raw
    assert "input tokens instead of" in session.end()


@pytest.mark.parametrize(("rare_tools", "word", "field"), [(8, "saving", "Saved"), (0, "loss", "Lost")])
def test_with_no_fold_the_last_line_the_status_line_and_stats_agree(launch, hctx, rare_tools, word, field):
    tool = {"description": "Does a rare thing. " * 400, "input_schema": {"type": "object", "properties": {}}}
    tools = [tool | {"name": "Bash"}, *(tool | {"name": f"Rare{at}"} for at in range(rare_tools))]
    session = launch("--", "my-agent")
    order = {"wire": "anthropic", "headers": {"x-session-id": "one"}, "extra": {"tools": tools}}
    session.work("https://api.anthropic.com", 3, **order)
    said = session.end()
    assert said.startswith("hctx: No fold: the conversation stayed too short; ")
    (bill,) = re.findall(rf"an estimated net {word} of [\d.]+%", said)
    assert f"Bill      {bill}\n" in hctx("stats").stdout
    share = json.loads(hctx("stats", "--json").stdout)["totals"]["estimated_saving"]
    status_line = hctx("statusline", input='{"session_id": "one"}', env=session.environment).stdout
    assert status_line.endswith(f"{field} ~{abs(share):.0%}\n")


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a name cannot be invalid")
def test_a_folder_named_in_another_encoding_is_folded(launch, internet, hctx, tmp_path):
    hctx("config", "set", "models.tiny.window", 100_000)
    (folder := tmp_path / os.fsdecode("项目".encode("gbk"))).mkdir()
    session = launch("qoder", cwd=folder)
    session.work(PLAIN_CHANNEL, 50, model="tiny")
    assert "input tokens instead of" in session.end()


@pytest.mark.parametrize("url", ["https://api.deepseek.com", "$OPENAI_BASE_URL"])
def test_a_program_that_the_agent_runs_is_not_served_our_tools(launch, internet, hctx, url):
    session = launch("--", "my-agent", OPENAI_BASE_URL="https://llm.example.com")
    for _ in range(2):
        session.work(url, 1, tools=["Bash"])
        assert b'"decompress"' in internet.provider.received[-1].raw
        assert arrived_unchanged(internet, session.work(url, 1, tools=["Bash"], by_a_program=True))
    session.end()


def test_each_client_that_gets_only_the_route_is_served_our_tools(launch, internet):
    (goose := Path.home() / ".config/goose").mkdir(parents=True)
    (goose / "config.yaml").write_text("GOOSE_PROVIDER: openai\nOPENAI_HOST: https://llm.example.com\n")
    for client in ROUTED_ONLY:
        session = launch(client.id)
        session.work(
            "$OPENAI_HOST" if client.id == "goose" else "https://api.deepseek.com",
            1,
            tools=[] if client.id == "aider" else ["Bash"],
        )
        arrived = internet.provider.received[-1]
        assert b'"decompress"' in arrived.raw, client.id
        assert (arrived.headers["host"] == "llm.example.com") == (client.id == "goose")
        session.end()


def test_an_unknown_or_missing_client_is_a_clear_error(hctx):
    assert "the nearest is claude-code" in hctx("launch", "claude-cod").stderr
    assert "has no command to launch. Run: hctx setup zcode" in hctx("launch", "zcode").stderr
    assert "is not a program on PATH" in hctx("launch", "--", "no-such-agent").stderr
    missing = hctx("launch", "qoder", env=os.environ | {"PATH": ""})
    assert (missing.returncode, "npm install -g @qoder-ai/qodercli" in missing.stderr) == (1, True)


def test_a_script_that_cannot_be_run_is_told_why(machine):
    assert "./agent does not exist" in machine.hctx("launch", "--", "./agent", code=1)
    Path("agent").write_bytes(b"#!/bin/sh\r\n")
    assert "./agent is not executable" in machine.hctx("launch", "--", "./agent", code=1)
    Path("agent").chmod(0o755)
    assert "its interpreter was not found" in machine.hctx("launch", "--", "./agent", "--version", code=1)


@pytest.mark.parametrize(
    ("arguments", "filed_under"),
    [(["-C", "../shop"], "shop"), (["--dir=../shop"], "shop"), (["hello"], "here")],
)
def test_history_is_filed_where_the_client_was_told_to_work(launch, hctx, tmp_path, arguments, filed_under):
    for name in ("here", "shop"):
        (tmp_path / name).mkdir()
    session = launch("qoder", *arguments, cwd=tmp_path / "here")
    session.work(PLAIN_CHANNEL, 1, system=f"Working directory: {tmp_path / 'shop'}")
    session.end()
    assert list(json.loads(hctx("stats", "--json").stdout)["by_project"]) == [str(tmp_path / filed_under)]
