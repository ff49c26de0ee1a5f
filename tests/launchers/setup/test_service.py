"""The login service, the base URLs that need it, and `hctx uninstall`."""

import ast
import json
import plistlib
import socket
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from hctx_cli.simulator.client import ScriptedClient
from hctx_cli.simulator.provider import Provider, Reply, serve
from hctx_core.index import ledger
from launchers import daemon
from launchers.setup.service import service_for
from tests.machine import sample
from tests.ports import unused_port

with_systemd = pytest.mark.skipif(sys.platform != "linux", reason="the stand-in is for systemd")


@with_systemd
def test_a_base_url_works_at_once_and_goes_with_its_service(machine, free_port):
    machine.install_systemd()
    provider = Provider(lambda prompt: Reply("Hello."))
    with serve(provider) as url:
        models = machine.write(
            ".workbuddy/models.json", sample("models.json").replace("https://api.deepseek.com", url)
        )
        original = models.read_bytes()
        assert "Installed a systemd user unit" in machine.hctx("setup", "workbuddy", "--apply")
        relayed = json.loads(models.read_bytes())[0]["url"]
        assert relayed == f"http://127.0.0.1:{free_port}/bili/{url}/v1/chat/completions"
        client = ScriptedClient("chat")
        client.say("Hi")
        assert client.send(relayed.removesuffix(client.path)).text == "Hello."

    assert "hctx setup workbuddy-cn --undo" in machine.hctx("service", "uninstall", code=1)
    assert "workbuddy-cn" in machine.hctx("stop")
    machine.hctx("setup", "workbuddy", "--undo")
    assert (models.read_bytes(), service_for().is_installed()) == (original, False)
    assert (machine.programs / "systemctl.log").read_text().endswith("--user disable hypercontext.service\n")


@with_systemd
def test_base_urls_follow_a_new_port_and_plan_hosts_stay_direct(machine):
    machine.install_systemd()
    urls = {"plan": "https://open.bigmodel.cn/api/anthropic", "own": "https://api.deepseek.com"}
    providers = {name: {"options": {"baseURL": url}} for name, url in urls.items()}
    file = machine.write(".zcode/v2/config.json", json.dumps({"provider": providers}))
    machine.hctx("setup", "zcode", "--apply")
    machine.hctx("config", "set", "compression.port", new_port := unused_port())
    assert "which is not our address now" in machine.hctx("doctor", code=1)
    machine.hctx("setup", "zcode", "--apply")
    now = [each["options"]["baseURL"] for each in json.loads(file.read_text())["provider"].values()]
    assert now == [urls["plan"], f"http://127.0.0.1:{new_port}/bili/{urls['own']}"]
    assert daemon.find_proxy().record.port == new_port


@with_systemd
def test_a_new_port_that_is_taken_leaves_the_proxy_where_base_urls_lead(machine, free_port):
    machine.install_systemd()
    models = machine.write(".workbuddy/models.json", sample("models.json"))
    machine.hctx("setup", "workbuddy", "--apply")
    applied = models.read_bytes()
    with socket.create_server(("127.0.0.1", 0)) as held:
        machine.hctx("config", "set", "compression.port", held.getsockname()[1])
        assert "cannot listen on" in machine.hctx("setup", "workbuddy", "--apply")
    assert models.read_bytes() == applied
    assert daemon.find_proxy().record.port == free_port


def test_without_a_service_manager_no_base_url_is_changed(machine):
    models = machine.write(".workbuddy/models.json", sample("models.json"))
    assert "Base URLs stay as they are" in machine.hctx("setup", "workbuddy-cn", "--apply")
    assert (models.read_text("utf-8"), service_for().is_installed()) == (sample("models.json"), False)
    assert models.with_name("mcp.json").exists()


def test_the_other_systems_files_keep_a_path_as_text(monkeypatch):
    home = Path.home() / "我的 <a> & 'b'"
    monkeypatch.setenv("HYPERCONTEXT_HOME", str(home))
    (agent,) = map(plistlib.loads, service_for("darwin").files.values())
    assert agent["EnvironmentVariables"] == {"HYPERCONTEXT_HOME": str(home)}
    (script, code), (_, task) = service_for("win32").files.items()
    assert str(home) in [node.value for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Constant)]
    assert ElementTree.fromstring(task).findtext(".//{*}Arguments") == f'-P "{script}"'


@with_systemd
def test_uninstall_warns_first_and_keeps_the_data(machine, home):
    machine.install_systemd()
    machine.write(".config/systemd/user/other.service", "")
    machine.write(".claude/settings.json", sample("settings.json"))
    before = machine.users_files()
    machine.hctx("setup", "claude-code", "--hooks")
    machine.hctx("service", "install")
    for conversation, sizes in {"long": [50_000, 300_000], "compacted": [400_000, 20_000]}.items():
        for size in sizes:
            ledger.record(
                conversation=conversation, session=f"{conversation}-one", unfolded=size, window=200_000
            )

    said = machine.hctx("uninstall", typed="n\n", code=1)
    assert "long-one  about 300,000 of 200,000 tokens" in said
    assert "compacted-one" not in said
    machine.hctx("uninstall", "--dry-run")
    assert daemon.find_proxy()
    assert service_for().is_installed()

    machine.hctx("uninstall", "--yes")
    assert (machine.users_files(), daemon.find_proxy()) == (before, None)
    assert (home / "data" / "index.sqlite").exists()


def test_purge_works_where_no_index_was_ever_made(hctx, home):
    assert hctx("config", "set", "profile", "careful").returncode == 0
    assert (hctx("uninstall", "--purge", "--yes").stderr, home.exists()) == ("", False)


def test_purge_deletes_our_home_unless_it_holds_other_things(machine, home):
    machine.hctx("setup", "kimi", "--apply")
    (home / "thesis.docx").touch()
    assert "also holds thesis.docx" in machine.hctx("uninstall", "--purge", "--yes", code=1)
    (home / "thesis.docx").unlink()
    machine.hctx("uninstall", "--purge", "--yes")
    assert not home.exists()
