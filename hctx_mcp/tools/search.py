"""`hc_search`: one search over everything that this project has stored."""

from typing import Annotated, Literal

from msgspec import Meta

from hctx_core import HctxError
from hctx_core.search import Scope, describe_hits, search
from hctx_core.search.hits import DEFAULT_LIMIT, HIGHEST_LIMIT
from hctx_mcp.tool import Answer, Arguments, Tool
from hctx_mcp.workspace import Workspace

Limit = Annotated[int, Meta(ge=1, le=HIGHEST_LIMIT)]


class HcSearch(Arguments):
    query: str
    scope: Literal["all", "sandbox", "compression"] = "all"
    limit: Limit = DEFAULT_LIMIT
    all_projects: bool = False


def hc_search(call: HcSearch, workspace: Workspace) -> Answer:
    if call.all_projects:
        _check_other_projects(workspace)
    scope = Scope(
        None if call.all_projects else (workspace.project,), area="" if call.scope == "all" else call.scope
    )
    return describe_hits(search(call.query, scope, call.limit), with_project=call.all_projects)


def _check_other_projects(workspace: Workspace) -> None:
    if not workspace.config["memory.searchAllProjects"]:
        raise HctxError(
            "Only this project can be searched. The user can allow others with the setting "
            "memory.searchAllProjects."
        )


HC_SEARCH = Tool(
    "hc_search",
    "Search this project's folded history (compression) and stored output (sandbox). "
    "Hits give refs and line numbers.",
    HcSearch,
    hc_search,
    "reads",
    always_loaded=True,
)
