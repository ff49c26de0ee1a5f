"""A user's machine for the tests of setup: a scratch home, its own PATH, a stand-in service manager."""

import os
import sys
from pathlib import Path

from click.testing import CliRunner

from hctx_cli.main import main

SAMPLES = Path(__file__).parent / "launchers" / "setup" / "samples"

# It starts what the unit names, as systemd would.
_SYSTEMCTL = """
import json, os, pathlib, shlex, subprocess, sys
with open(sys.argv[0] + ".log", "a") as log:
    print(*sys.argv[1:], file=log)
if "--now" in sys.argv:
    lines = (pathlib.Path.home() / ".config/systemd/user" / sys.argv[-1]).read_text().replace("%%", "%")
    unit = dict(line.split("=", 1) for line in lines.splitlines() if "=" in line)
    variables = dict([json.loads(unit["Environment"]).split("=", 1)], HOME=os.environ["HOME"])
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    subprocess.Popen(shlex.split(unit["ExecStart"]), env=variables, start_new_session=True, **quiet)
"""


class Machine:
    def __init__(self, programs):
        self.programs = programs

    def install(self, name, code=""):
        program = self.programs / name
        program.write_text(f"#!{sys.executable}\n{code}")
        program.chmod(0o755)
        if sys.platform == "win32":
            program.with_suffix(".cmd").write_text(f'@"{sys.executable}" "{program}" %*')

    def install_systemd(self):
        self.install("systemctl", _SYSTEMCTL)

    def write(self, name, content):
        file = Path.home() / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def hctx(self, *arguments, code=0, typed=None):
        """In this process, which is quick. Returns all that it printed."""
        result = CliRunner().invoke(main, list(map(str, arguments)), input=typed, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    def users_files(self):
        """Every file and folder in the user's home, outside ours."""
        ours = Path(os.environ["HYPERCONTEXT_HOME"])
        paths = (path for path in Path.home().rglob("*") if not path.is_relative_to(ours))
        return {path: path.is_file() and path.read_bytes() for path in paths}


def sample(name):
    return (SAMPLES / name).read_text("utf-8")
