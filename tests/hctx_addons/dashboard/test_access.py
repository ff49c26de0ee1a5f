import sys

import httpx2
import pytest

from hctx_addons.dashboard import access
from hctx_core.index import ledger
from hctx_core.proxy.record import read_record


@pytest.fixture
def link(hctx, proxy):
    return hctx("dashboard", "--print").stdout.strip()


def test_only_the_browser_that_used_the_link_gets_in(link, proxy):
    ledger.record(session="a", project="/shop")
    with httpx2.Client(follow_redirects=True) as browser:
        home_page = browser.get(link)
        folder = str(home_page.url)
        assert (home_page.status_code, "ticket" in folder) == (200, False)
        assert "default-src 'none'" in home_page.headers["content-security-policy"]
        assert read_record().token not in link
        assert browser.get(link).status_code == 200

        for address in (folder, f"{folder}storage", f"{folder}?ticket=猜", f"{proxy}/dashboard/"):
            assert httpx2.get(address).status_code == 403
        assert httpx2.post(f"{proxy}/hctx/dashboard").status_code == 401
        assert browser.get(f"{proxy}/hctx/health").status_code == 401
        cookie = {"cookie": f"hctx_visit={browser.cookies['hctx_visit']}"}
        assert httpx2.get(folder, headers=cookie).status_code == 200
        assert httpx2.get(folder, headers=cookie | {"host": "rebound.example"}).status_code == 403

        purge = f"{folder}purge?session=a"
        for foreign in ({}, {"origin": "http://127.0.0.1:1"}, {"origin": "null"}):
            assert browser.post(purge, headers=foreign).status_code == 403
        assert browser.get(purge).status_code == 200
        assert browser.post(f"{folder}purge?older=x", headers={"origin": proxy}).status_code == 404
        assert ledger.totals().requests == 1
        assert browser.post(purge, headers={"origin": proxy}).status_code == 200
        assert ledger.totals().requests == 0

        # A second browser with the same link: one of the two is not the user's.
        assert httpx2.get(link).status_code == 403
        assert browser.get(folder).status_code == 403


def test_a_link_expires(monkeypatch):
    monkeypatch.setattr(access, "LINK_SECONDS", -1)
    door = access.Access()
    assert door.enter(*door.new_link().split("?ticket="), [], True) is None


def test_only_this_accounts_browser_outlasts_a_restart_and_its_cookie_serves_no_other(home, monkeypatch):
    door = access.Access()
    links = [door.new_link().split("?ticket=") for _ in range(2)]
    own, guest, folder = door.enter(*links[0], [], True), door.enter(*links[1], [], False), links[0][0]
    assert (door.admits(folder, [guest], False), door.admits(folder, [own], False)) == (True, False)

    door = access.Access()
    assert door.new_link().startswith(folder)
    assert (door.admits(folder, [own], True), door.admits(folder, [guest], True)) == (True, False)
    assert not door.admits("/dashboard/0123456789abcdef/", [own], True)
    assert own not in (home / "state" / "dashboard.json").read_text("utf-8")

    monkeypatch.setattr(access, "SIGNED_IN_SECONDS", -1)
    assert not door.admits(folder, [door.enter(*door.new_link().split("?ticket="), [], True)], True)
    (home / "state" / "dashboard.json").unlink()
    assert not door.admits(folder, [own], True)


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in browser is a shell script")
@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_the_command_and_the_tool_give_the_link_only_to_the_browser(
    hctx, proxy, tmp_path, monkeypatch, anyio_backend
):
    from mcp import Client

    from hctx_core.config import Config
    from hctx_mcp.server import build_server
    from hctx_mcp.workspace import Workspace

    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" >> {tmp_path}/opened\n')
    browser.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(browser))
    said = [hctx("dashboard").stdout]
    async with Client(build_server(Workspace.of("claude-code", Config, tmp_path))) as agent:
        said.append((await agent.call_tool("ctx_insight", {})).content[0].text)
    for text, opened in zip(said, (tmp_path / "opened").read_text().split(), strict=True):
        assert "was opened" in text
        assert "http" not in text
        assert httpx2.get(opened).status_code == 303
