"""Starting llama.cpp's server and LiteLLM's proxy, and talking to them."""

import json
import os
import secrets
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from tests.ports import unused_port

TOOLS = Path(os.environ.get("HCTX_TEST_SERVER", ""))
_GATEWAY_KEY = f"sk-{secrets.token_hex(24)}"
TEMPLATES = TOOLS / "templates/trl/chat_templates"
_RESPONSE = 7639  # the token with which the model would turn `<tool_call>` into `<tool_response>`
_PATIENCE = 900  # seconds; the programs run at a low priority, so on a busy machine they crawl


class Running(NamedTuple):
    url: str
    pid: int


class Patient:
    """An opener for the scripted client, which would give up sooner."""

    @staticmethod
    def open(request, timeout):
        return urllib.request.urlopen(request, timeout=_PATIENCE)


def post(url, body):
    """The status, the content type and the content."""
    headers = {"content-type": "application/json", "authorization": f"Bearer {_GATEWAY_KEY}"}
    request = urllib.request.Request(url, json.dumps(body).encode(), headers)
    try:
        response = urllib.request.urlopen(request, timeout=_PATIENCE)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return response.status, response.headers["content-type"], response.read()


@contextmanager
def _serving(command, health, **variables):
    port = unused_port()
    url, command = f"http://127.0.0.1:{port}", ["nice", *command, "--host", "127.0.0.1", "--port", port]
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(
            list(map(str, command)), stdout=log, stderr=log, env=os.environ | variables
        ) as process,
    ):
        try:
            deadline = time.monotonic() + _PATIENCE
            while not _answers(url + health):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise AssertionError(f"{command[1]} did not start: {log.read()[-2000:]}")
                time.sleep(0.1)
            yield Running(url, process.pid)
        finally:
            process.kill()


def _answers(url):
    with suppress(OSError), urllib.request.urlopen(url, timeout=5):
        return True
    return False


def llama_server(template, window):
    """SmolLM2's own template knows no tools, so it always gets another model's."""
    file = TEMPLATES / f"{template}.jinja"
    return _serving(
        [
            *(TOOLS / "llama/bin/llama-server", "--model", TOOLS / "model.gguf", "--ctx-size", window),
            *("--jinja", "--chat-template-file", file, "--temp", 0, "--parallel", 1, "--threads", 1),
            *("--flash-attn", "on", "--cache-ram", 1024, "--no-warmup"),
            *("--logit-bias", f"{_RESPONSE}-20"),
        ],
        "/health",
        MKL_NUM_THREADS="1",
    )


def litellm(folder, server_url):
    """It takes any model name, and translates each format into Chat Completions."""
    route = {"model": "hosted_vllm/*", "api_base": f"{server_url}/v1", "api_key": "made-up"}
    config = {
        "model_list": [{"model_name": "*", "litellm_params": route}],
        "router_settings": {"num_retries": 0, "disable_cooldowns": True},
    }
    (folder / "litellm.yaml").write_text(json.dumps(config))
    return _serving(
        [TOOLS / "python/bin/litellm", "--config", folder / "litellm.yaml"],
        "/health/liveliness",
        LITELLM_LOCAL_MODEL_COST_MAP="True",
        LITELLM_MASTER_KEY=_GATEWAY_KEY,
    )
