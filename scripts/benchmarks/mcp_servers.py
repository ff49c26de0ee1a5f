"""What the MCP benchmarks share: starting a server in a scratch home, and the public texts to work on."""

import argparse
import asyncio
import os
import shlex
import subprocess
import sys
import tarfile
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

from mcp import Client, StdioServerParameters

OURS = [sys.executable, "-P", "-m", "hctx_cli", "mcp", "--client", "claude-code"]

# All under the MIT, BSD or Apache licence. They are fetched for the run, and are not part of this project.
NPM_PACKAGES = ["ali-oss@6.23.0", "commander@12.1.0", "nacos@2.6.3", "pinyin@4.0.0", "vconsole@3.15.1"]
PYPI_PACKAGES = ["click==8.1.7", "cn2an==0.5.24", "rich==13.9.4"]
# Logs of real programs, made on the spot. The first needs a Python that ships its own test suite.
LOGS = {
    "unittest.log": ["-m", "unittest", "-v", "test.test_json", "test.test_csv", "test.test_shutil"],
    "imports.log": ["-I", "-v", "-X", "importtime", "-c", "import asyncio, sqlite3, http.server, decimal"],
}


def options(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--peer", type=shlex.split, help="the command of another server to measure as well")
    parser.add_argument("--corpus", type=Path, default=Path(tempfile.gettempdir(), "hctx-corpus"))
    parser.add_argument("--verbose", action="store_true", help="name each miss")
    chosen = parser.parse_args()
    chosen.servers = {"hctx": OURS} | ({"peer": chosen.peer} if chosen.peer else {})
    return chosen


def fetch_corpus(folder):
    """Needs pip, npm and the network the first time."""
    if (folder / "complete").exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    pip = [sys._base_executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
    subprocess.run([*pip, "--target", folder / "python", *PYPI_PACKAGES], check=True)
    for package in NPM_PACKAGES:
        name = subprocess.check_output(["npm", "pack", "--silent", package], cwd=folder, text=True).strip()
        with tarfile.open(folder / name) as archive:
            archive.extractall(folder / package.partition("@")[0], filter="data")
    for name, arguments in LOGS.items():
        with (folder / name).open("wb") as log, tempfile.TemporaryDirectory() as scratch:
            subprocess.run([sys.executable, *arguments], stdin=subprocess.DEVNULL, stderr=log, cwd=scratch)
    (folder / "complete").touch()
    return folder


class Server:
    def __init__(self, command, root):
        self.is_peer = command != OURS
        self.home, self.project = Path(root, "home"), Path(root, "project")
        for folder in (self.home / ".claude", self.project):
            folder.mkdir(parents=True)
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.home), "LANG": "C.UTF-8"}
        environment["CLAUDE_PROJECT_DIR"] = str(self.project)
        self._start = StdioServerParameters(
            command=command[0], args=command[1:], env=environment, cwd=self.project
        )

    @asynccontextmanager
    async def started(self):
        """Yields a function that calls a tool and returns its text."""
        async with Client(self._start, mode="legacy") as client:

            async def call(tool, **arguments):
                return "\n".join(part.text for part in (await client.call_tool(tool, arguments)).content)

            self.client = client
            yield call


def for_each_server(chosen, measure):
    for name, command in chosen.servers.items():
        print(f"== {name}")
        with tempfile.TemporaryDirectory() as root:
            asyncio.run(measure(Server(command, root), chosen))
