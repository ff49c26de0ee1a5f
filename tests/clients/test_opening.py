"""Each client opens alike every time, so that our server can answer it from memory, and then works."""

from pathlib import Path

import pytest

from hctx_cli.simulator.provider import Reply
from hctx_core.hooks import files
from hctx_core.index import originals
from hctx_core.original import Original
from tests.clients.drivers import DRIVERS


def remembered():
    return {note.name: note.read_text() for note in Path(files.folder(files.NOTES)).glob("opening-*")}


@pytest.mark.parametrize("name", ["claude", "codebuddy", "codex", "gemini", "opencode", "qwen"])
def test_a_second_start_has_the_remembered_opening_and_the_same_tools(bench, name):
    driver, stored = DRIVERS[name], Original(b"What was stored comes back.")
    originals.store([stored], None)
    bench.set_up(driver)
    bench.run(driver, iter([Reply(calls=(driver.recall(stored.ref),))]))
    openings, tools = remembered(), bench.turns[-1].prompt.tools
    bench.run(driver, iter([Reply(calls=(driver.recall(stored.ref),))]))
    assert "What was stored comes back." in bench.turns[-1].prompt.of_kind("result")[-1].text
    assert bench.turns[-1].prompt.tools == tools
    assert remembered() == openings != {}
