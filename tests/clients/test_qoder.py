"""The real Qoder CLIs, as far as they go without a login."""

import json
import subprocess

import pytest

from hctx_core.clients import find_client
from launchers.documents import hand_over
from tests.clients.drivers import Driver


@pytest.mark.parametrize("edition", ["qoder", "qoder-cn"])
def test_it_starts_and_asks_for_a_login(bench, edition):
    result = bench.run(Driver(edition, "", ("-p",), (), {}, read=None), iter(()), check=False)
    assert (result.returncode, "Not logged in" in result.stdout + result.stderr) == (1, True)
    assert result.stderr.startswith("hctx: Qoder signs the requests of its subscription models")
    assert result.stderr.endswith("hctx: Nothing was saved: no request that we can read went to a model.\n")


def test_the_chinese_edition_connects_to_our_server(bench):
    driver = Driver("qoder-cn", "", ("--output-format", "stream-json", "-p"), (), {}, read=None)
    events = map(json.loads, bench.run(driver, iter(()), check=False).stdout.splitlines())
    started = next(event for event in events if event.get("subtype") == "init")
    assert {"name": "hypercontext", "status": "connected"} in started["mcp_servers"]


@pytest.mark.parametrize("edition", ["qoder-intl", "qoder-cn"])
def test_its_validator_accepts_our_mcp_config(bench, tmp_path, edition):
    """It validates only plugins, whose `.mcp.json` is the file that we pass to `--mcp-config`."""
    recipe, plugin = find_client(edition).recipe, tmp_path / "plugin"
    hand_over(edition, recipe, [], {}, {}, {}, plugin)
    (plugin / "mcp-config.json").rename(plugin / ".mcp.json")
    (plugin / ".qoder-plugin").mkdir()
    (plugin / ".qoder-plugin" / "plugin.json").write_text('{"name": "hypercontext", "version": "1.0.0"}')

    def validate():
        command = [recipe.programs[0], "plugins", "validate", plugin]
        return subprocess.run(command, input="", capture_output=True, text=True, timeout=120, check=False)

    accepted = validate()
    assert (accepted.returncode, "mcp-servers (1)" in accepted.stdout) == (0, True)
    (plugin / ".mcp.json").write_text('{"mcpServers": {"hypercontext": {"args": 1}}}')
    assert validate().returncode == 1
