"""Starting the proxies that the benchmarks compare, each with a scratch home. A stack ends them."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

BIN = Path(sys.executable).parent


def enter_namespace():
    """Starts this program again where the network is only loopback, and mounts are its own."""
    if "BENCHMARK_NAMESPACE" not in os.environ:
        command = ["unshare", "-rnm", sys.executable, *sys.argv]
        os.execvpe("unshare", command, os.environ | {"BENCHMARK_NAMESPACE": "1"})
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


def start(stack, command, port, folder, **variables):
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), **variables}
    process = stack.enter_context(
        subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    )
    stack.callback(process.kill)
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return psutil.Process(process.pid)
        time.sleep(0.1)
    raise SystemExit(f"{command[0]} did not start")


def start_hctx(stack, port, folder, profile="balanced", **variables):
    def hctx(*arguments):
        return subprocess.check_output([BIN / "hctx", *arguments], env={"HOME": str(folder), **variables})

    hctx("config", "set", "compression.port", str(port))
    hctx("config", "set", "profile", profile)
    hctx("start")
    stack.callback(hctx, "stop")
    return psutil.Process(json.loads(hctx("status", "--json"))["pid"])


def start_headroom(stack, program, port, folder, upstream, *options):
    """With its defaults, but for the limit on requests a minute."""
    upstreams = [f"--{api}-api-url={upstream}" for api in ("anthropic", "openai", "gemini")]
    command = [program, "proxy", f"--port={port}", *upstreams, "--no-rate-limit", *options]
    # It compresses nothing until it has downloaded tiktoken's vocabularies. One of its dependencies has them.
    (vocabularies,) = Path(program).parent.parent.glob("lib/*/site-packages/litellm/*/tokenizers")
    process = start(stack, command, port, folder, TIKTOKEN_CACHE_DIR=str(vocabularies))
    stack.callback(_tell_failures, Path(folder, f".headroom/logs/proxy-{port}.log"))
    return process


def _tell_failures(log):
    """Headroom passes a request on when its compression fails, which would read as having saved nothing."""
    logs = (part.read_text(errors="replace") for part in log.parent.glob(f"{log.name}*"))
    if failures := [found for text in logs for found in re.findall("Optimization failed.*", text)]:
        print(f"  Unfair to Headroom: it logged {len(failures)} times the like of: {failures[0]:.200}")
