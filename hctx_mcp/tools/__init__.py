"""The tools, one file for each job. To add one, list it in `TOOLS`.

The list and the instructions are remembered between starts. Whatever they depend on must also be named in
`Opening._circumstances`.
"""

from typing import Any

from hctx_core.config import Config
from hctx_core.rules.usable import can_run_code, runs_tools_unasked
from hctx_mcp.tool import Tool
from hctx_mcp.tools.batch import CTX_BATCH_EXECUTE
from hctx_mcp.tools.decompress import COMPRESS, DECOMPRESS
from hctx_mcp.tools.doctor import CTX_DOCTOR, HC_DOCTOR
from hctx_mcp.tools.execute import CTX_EXECUTE, CTX_EXECUTE_FILE, CTX_JOB
from hctx_mcp.tools.index import CTX_FETCH_AND_INDEX, CTX_INDEX
from hctx_mcp.tools.insight import CTX_INSIGHT
from hctx_mcp.tools.search import CTX_SEARCH, HC_SEARCH
from hctx_mcp.tools.status import CTX_STATS, HC_STATUS
from hctx_mcp.tools.upkeep import CTX_PURGE, CTX_UPGRADE
from hctx_mcp.workspace import Workspace

TOOLS: list[Tool[Any]] = [
    *(DECOMPRESS, HC_SEARCH, COMPRESS),
    *(CTX_EXECUTE, CTX_EXECUTE_FILE, CTX_BATCH_EXECUTE, CTX_JOB),
    *(CTX_INDEX, CTX_FETCH_AND_INDEX, CTX_SEARCH),
    *(CTX_STATS, HC_STATUS, CTX_INSIGHT, CTX_PURGE, CTX_UPGRADE, CTX_DOCTOR, HC_DOCTOR),
]

_RECALL = "Open a ctx:// ref with decompress; hc_search finds earlier output and history."
_SANDBOX = (
    "When output may be large (logs, test runs, data, web pages), run code over it with the ctx_ tools and "
    "print only the answer. Read files that you will edit with your usual tools."
)


def is_switched_on(tool: Tool[Any], config: Config) -> bool:
    return config["sandbox.enabled"] or not tool.name.startswith("ctx_")


def offered_tools(config: Config, client: str = "") -> list[Tool[Any]]:
    offered = [tool for tool in TOOLS if is_switched_on(tool, config)]
    harmless = [tool for tool in offered if tool.effect in ("reads", "opens", "indexes")]
    return harmless if runs_tools_unasked(client) else offered


def instructions(workspace: Workspace) -> str:
    recommends = workspace.config["sandbox.enabled"] and can_run_code(workspace.client, workspace.folder)
    return f"{_SANDBOX} {_RECALL}" if recommends else _RECALL
