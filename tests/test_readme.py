"""The manual: its first commands run, its links lead somewhere, and it names every setting."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from hctx_core.config import SETTINGS

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def commands_in(name):
    (block,) = re.findall(r"```sh\n(.*?)```", (ROOT / name).read_text("utf-8"), re.DOTALL)
    return [shlex.split(line, comments=True) for line in block.splitlines()]


@pytest.mark.skipif(os.name == "nt", reason="they are shell scripts")
def test_the_readmes_commands_run(hctx, free_port, tmp_path):
    (client := tmp_path / "qodercli").write_text('#!/bin/sh\necho "the client runs behind $HTTPS_PROXY"\n')
    client.chmod(0o755)
    hctx("config", "set", "compression.port", free_port)
    environment = os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    environment["PYTEST_ADDOPTS"] = "--collect-only tests/test_readme.py"  # or it would run itself
    signs = ["identical to the tool's output", "the client runs behind http", "Requests  0", "collected"]
    try:
        for command, sign in zip(commands_in("README.md"), signs, strict=True):
            ran = subprocess.run(
                command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=600, check=False
            )
            assert (ran.returncode, sign in ran.stdout) == (0, True), ran.stdout + ran.stderr
    finally:
        hctx("stop")
    assert commands_in("README.zh-CN.md") == commands_in("README.md")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_page_and_its_heading(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_every_setting_is_documented():
    page = (ROOT / "docs" / "configuration.md").read_text("utf-8")
    assert [key for key in SETTINGS if f"{key.rpartition('*')[2]}`" not in page] == []
