"""`ctx_stats` and `hc_status`: what was kept out of the context. A loss is shown as a loss."""

from hctx_core import VERSION, home
from hctx_core.figures import counted, readable_size
from hctx_core.index import ledger, tool_use
from hctx_core.proxy.record import read_record
from hctx_core.tools.arguments import Arguments
from hctx_core.tools.shared import fullness
from hctx_mcp.tool import Reply, Tool
from hctx_mcp.workspace import Workspace


def stats(_: Arguments, workspace: Workspace) -> Reply:
    workspace.meter.flush()
    uses = tool_use.totals(workspace.project, workspace.session)
    rows = [f"Tools, this session ({workspace.session}): {_net(uses)}"]
    rows += [
        f"- {use.tool}: {counted(use.calls, 'call')}, "
        f"{readable_size(use.taken)} in, {readable_size(use.returned)} out"
        for use in uses
    ]
    rows.append(f"Tools, this project: {_net(tool_use.totals(workspace.project))}")
    rows.append("These are bytes, not a saving: a client would have cut the largest outputs itself.")
    return Reply("\n".join([*rows, _proxy_figures(workspace)]))


def status(_: Arguments, workspace: Workspace) -> Reply:
    workspace.meter.flush()
    config = workspace.config
    folding = f"profile {config['profile']}" if config["compression.enabled"] else "folding is off"
    if config.for_project(workspace.project)["compression.paused"]:
        folding = "folding is paused"
    reasons = ledger.reasons(project=workspace.project)
    rows = [f"hctx {VERSION}, project {workspace.project}", f"The proxy is {_proxy_state()}; {folding}."]
    rows.insert(0, fullness(*ledger.latest_context(workspace.project, workspace.session)))
    rows.append(_proxy_figures(workspace))
    rows += [f"- {count} not folded: {reason}" for reason, count in reasons.items()]
    rows.append(f"Tools, this session: {_net(tool_use.totals(workspace.project, workspace.session))}")
    size = sum(file.stat().st_size for file in home.index_file().parent.iterdir())
    rows.append(f"Index, all projects: {readable_size(size)}")
    return Reply("\n".join(rows))


def _net(uses: list[tool_use.ToolUse]) -> str:
    taken, returned = sum(use.taken for use in uses), sum(use.returned for use in uses)
    balance = "kept out of the context" if taken >= returned else "more than was taken in"
    return (
        f"{readable_size(taken)} of output taken in, {readable_size(returned)} returned with searches and "
        f"recalls: {readable_size(abs(taken - returned))} {balance}."
    )


def _proxy_figures(workspace: Workspace) -> str:
    totals = ledger.totals(project=workspace.project)
    if not totals.requests:
        return "Proxy: no request is known to be from this project."
    saving = totals.estimated_saving
    return (
        f"Proxy, this project: {counted(totals.requests, 'request')}, {counted(totals.folds, 'fold')}, "
        f"{counted(totals.recalls, 'recall')}, "
        f"{totals.input_tokens:,} input tokens. Estimated {'saving' if saving >= 0 else 'loss'}: "
        f"{abs(saving):.0%} of the bill."
    )


def _proxy_state() -> str:
    record = read_record()
    return f"running at {record.url}" if record and record.is_running() else "not running"


CTX_STATS = Tool("ctx_stats", "Bytes kept out of the context, by tool.", Arguments, stats, "reads")
HC_STATUS = Tool("hc_status", "How full your context is; the proxy's state.", Arguments, status, "reads")
