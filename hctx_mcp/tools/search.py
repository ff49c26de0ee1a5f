"""`hc_search` and `ctx_search`: one index, asked in two ways."""

from dataclasses import replace
from typing import Annotated, Literal

from msgspec import Meta

from hctx_core import HctxError, home
from hctx_core.index import projects
from hctx_core.search import Scope, describe_hits, search
from hctx_core.search.hits import DEFAULT_LIMIT, HIGHEST_LIMIT, rehearse
from hctx_core.sources.files import refresh
from hctx_core.tools.arguments import Arguments
from hctx_mcp.readers import reader_of
from hctx_mcp.tool import Reply, Tool
from hctx_mcp.workspace import Workspace

Limit = Annotated[int, Meta(ge=1, le=HIGHEST_LIMIT)]


class HcSearch(Arguments):
    query: str
    scope: Literal["all", "sandbox", "compression"] = "all"
    limit: Limit = DEFAULT_LIMIT
    all_projects: bool = False


class CtxSearch(Arguments, rename="camel"):
    queries: Annotated[list[str], Meta(min_length=1)]
    limit: Limit = DEFAULT_LIMIT
    source: str = ""
    content_type: Literal["all", "code", "prose"] = "all"
    sort: Literal["relevance", "timeline"] = "relevance"
    project: Annotated[str, Meta(description="a folder, or global")] = ""


def hc_search(call: HcSearch, workspace: Workspace) -> Reply:
    scope = refreshed_scope("global" if call.all_projects else "", workspace)
    scope = replace(scope, area="" if call.scope == "all" else call.scope)
    return Reply(answer_queries([call.query], scope, call.limit, workspace, titled=False))


def ctx_search(call: CtxSearch, workspace: Workspace) -> Reply:
    scope = replace(refreshed_scope(call.project, workspace), source=call.source)
    scope = replace(scope, content_type="" if call.content_type == "all" else call.content_type)
    titled, by_time = len(call.queries) > 1, call.sort == "timeline"
    return Reply(answer_queries(call.queries, scope, call.limit, workspace, titled=titled, by_time=by_time))


def answer_queries(
    queries: list[str],
    scope: Scope,
    limit: int,
    workspace: Workspace,
    *,
    titled: bool = True,
    by_time: bool = False,
) -> str:
    answers, reader = [], reader_of(workspace)
    for query in queries:
        hits = search(query, scope, limit, reader=reader)
        if by_time:
            hits.sort(key=lambda hit: (hit.time, hit.step or 0, hit.lines[0].number))
        answer = describe_hits(hits, with_project=scope.projects is None, with_time=by_time)
        answers.append(f"## Query: {query[:100]}\n{answer}" if titled else answer)
    return "\n".join(answers)


def refreshed_scope(asked: str, workspace: Workspace) -> Scope:
    """Of a folder, of "global", or else of this project, whose changed files are first indexed again."""
    project = (
        None if asked == "global" else home.project_of(workspace.path(asked)) if asked else workspace.project
    )
    if project != workspace.project and not workspace.config["memory.searchAllProjects"]:
        raise HctxError(
            "Only this project can be searched. The user can allow others with the setting "
            "memory.searchAllProjects."
        )
    own_names = projects.names_of(workspace.project)
    refresh(own_names, lambda path: workspace.policy().check_read(path))
    if project is None:
        return Scope(None, with_other_accounts=False)
    return Scope(own_names if project == workspace.project else projects.names_of(project))


def get_ready(workspace: Workspace) -> None:
    """Does ahead what only the first search would have to do."""
    HC_SEARCH.parse({"query": "a"})
    CTX_SEARCH.parse({"queries": ["a"]})
    if home.index_file().exists():
        rehearse(Scope(projects.names_of(workspace.project)), reader_of(workspace))


HC_SEARCH = Tool(
    "hc_search",
    "Search this project's folded history (compression) and stored output (sandbox). "
    "Hits give refs and line numbers.",
    HcSearch,
    hc_search,
    "reads",
    always_loaded=True,
)
CTX_SEARCH = Tool(
    "ctx_search",
    "Search stored output, indexed files, pages and history; returns the matching lines. Takes words, parts "
    "of identifiers, error text or Chinese. Put all questions in one call. source filters by part of a name.",
    CtxSearch,
    ctx_search,
    "reads",
)
