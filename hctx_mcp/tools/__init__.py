"""The tools, one file for each job. To add one, list it in `TOOLS`."""

from typing import Any

from hctx_core.config import Config
from hctx_mcp.tool import Tool
from hctx_mcp.tools.decompress import DECOMPRESS
from hctx_mcp.tools.search import HC_SEARCH

TOOLS: list[Tool[Any]] = [DECOMPRESS, HC_SEARCH]

_RECALL = "Open a ctx:// ref with decompress; hc_search finds earlier output and history."


def offered_tools(config: Config) -> list[Tool[Any]]:
    return [tool for tool in TOOLS if config["sandbox.enabled"] or not tool.name.startswith("ctx_")]


def instructions(config: Config) -> str:
    return _RECALL
