"""Whatever file a real client refuses to read by its rules, our server refuses too."""

from dataclasses import replace
from pathlib import Path

import pytest

from hctx_cli.offline.provider import Reply
from hctx_mcp.rules.hosts import policy_of
from hctx_mcp.rules.policy import Refused
from tests.clients.drivers import DRIVERS

PATTERNS = [
    ".env",
    "./.npmrc",
    "*.pem",
    "secrets/**",
    "./private/**",
    "**/keys/*",
    "/top/*.txt",
    "conf/a.json",
]
NAMES = [".env", ".npmrc", "a.pem", "B.PEM", "secrets/a", "private/a", "keys/b/a", "top/a.txt", "conf/a.json"]
IN_CLAUDES_FORMAT = {"permissions": {"deny": [f"Read({pattern})" for pattern in PATTERNS]}}
SETTINGS = {
    "claude": {".claude/settings.json": IN_CLAUDES_FORMAT},
    "codebuddy": {".codebuddy/settings.json": IN_CLAUDES_FORMAT},
    "qwen": {".qwen/settings.json": IN_CLAUDES_FORMAT},
    "opencode": {
        ".config/opencode/opencode.json": {
            "permission": {"read": {"*": "allow"} | dict.fromkeys(PATTERNS, "deny")}
        }
    },
}


@pytest.mark.parametrize("name", SETTINGS)
def test_we_read_nothing_that_the_client_would_not(bench, name):
    driver = replace(DRIVERS[name], files=SETTINGS[name])
    bench.set_up(driver)
    files = [Path("open.txt"), *(Path(folder, name) for folder in (".", "app") for name in NAMES)]
    for number, file in enumerate(files):
        (bench.project / file).parent.mkdir(parents=True, exist_ok=True)
        (bench.project / file).write_text(f"content number {number}.")
    bench.run(driver, (Reply(calls=(driver.read(str(bench.project / file)),)) for file in files))
    policy = policy_of(driver.client, bench.project, bench.project)

    def we_read(file):
        try:
            policy.check_read(bench.project / file)
        except Refused:
            return False
        return True

    withheld = [file for n, file in enumerate(files) if f"content number {n}." not in bench.turns[-1].text]
    assert Path("open.txt") not in withheld
    assert we_read("open.txt")
    assert Path("a.pem") in withheld
    assert [str(file) for file in withheld if we_read(file)] == []
