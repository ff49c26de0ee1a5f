"""A real client that has only a base URL: no launch, no MCP server."""

import os
from dataclasses import replace
from itertools import pairwise

from hctx_cli.simulator.provider import Call
from tests.clients.drivers import CLAUDE
from tests.hctx_addons.wired import status_of


def test_a_long_conversation_with_folds_and_recalls(bench, hctx, free_port):
    base = f"http://127.0.0.1:{free_port}/bili/https://api.anthropic.com"
    driver = replace(
        CLAUDE,
        variables=CLAUDE.variables | {"ANTHROPIC_BASE_URL": base},
        recall=lambda ref: Call("decompress", {"ref": ref}),
    )
    hctx("start", env=os.environ | bench.internet.variables())
    bench.provider.binds_thinking, came_back = True, []

    def task():
        for notes in (60, 70, 80):
            yield from bench.read_notes(driver, until=lambda notes=notes: bench.notes_read == notes)
            yield from bench.recall_first_note(driver)
            came_back.append(bench.first_note_came_back())
        yield from bench.read_notes(driver, until=lambda: bench.notes_read == 120)

    bench.run(driver, (replace(reply, thinking="What next?") for reply in task()), launched=False)
    assert came_back == [True] * 3
    assert not any("hypercontext" in tool for tool in bench.turns[-1].prompt.tools)
    misses = sum(later.usage.read < earlier.usage.input for earlier, later in pairwise(bench.turns))
    totals = status_of(hctx)["totals"]
    assert 3 <= misses == totals["folds"]
    assert totals["recalls"] == 3
