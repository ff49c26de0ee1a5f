"""`decompress`: the way back from a reference."""

from typing import Annotated

from msgspec import Meta, to_builtins

from hctx_core.recall import recall
from hctx_mcp.paging import page_of
from hctx_mcp.tool import Arguments, Reply, Tool
from hctx_mcp.workspace import Workspace


class Decompress(Arguments, omit_defaults=True):
    ref: str
    lines: Annotated[str, Meta(description="e.g. 10-40")] = ""
    grep: Annotated[str, Meta(description="regex")] = ""
    full: bool = False
    page: Annotated[int, Meta(ge=1, le=10**9)] = 1


def decompress(call: Decompress, workspace: Workspace) -> Reply:
    pieces = recall(call.ref, project=workspace.project, full=call.full, lines=call.lines, grep=call.grep)
    same_call = {name: value for name, value in to_builtins(call).items() if name != "page"}
    return Reply(page_of(pieces, call.page, workspace.output_cap, same_call))


DECOMPRESS = Tool(
    "decompress",
    "Open a ctx:// ref: the exact output, image or earlier steps behind a summary or search hit. "
    "Narrow with lines or grep; full opens every nested ref too.",
    Decompress,
    decompress,
    "reads",
    always_loaded=True,
)
