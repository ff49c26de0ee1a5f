import os
import re
import shlex
import subprocess
import sys

import click
import pytest

from hctx_cli.main import main
from scripts.write_command_reference import PAGE, helps, page

HELPS = dict(helps())


def test_the_command_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == page(), (
        "run: .venv/bin/python scripts/write_command_reference.py"
    )


@pytest.mark.parametrize("path", HELPS)
def test_each_command_has_an_example_whose_options_it_knows(path):
    example = re.search(rf"Examples?:.*?\b({path}\b[^|)>\n]*)", HELPS[path], re.DOTALL)
    assert example
    command, words = main, shlex.split(example[1])[1:]
    while isinstance(command, click.Group):
        command = command.get_command(click.Context(command), words.pop(0))
    command.make_parser(click.Context(command, **command.context_settings)).parse_args(words)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("hctx un", ["uninstall"]),
        ("hctx setup qod", ["qoder-cn", "qoder-intl"]),
        ("hctx setup --un", ["--undo"]),
    ],
)
def test_completion(hctx, typed, offered):
    assert "_HCTX_COMPLETE=bash_complete" in hctx("completion", "bash").stdout
    asked = {"_HCTX_COMPLETE": "bash_complete", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    answer = subprocess.check_output(
        [sys.executable, "-P", "-m", "hctx_cli"], env=os.environ | asked, text=True
    )
    assert [line.partition(",")[2] for line in answer.split()] == offered
