"""What `hctx stats` shows. `hctx status` shows the same totals in the same words."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from hctx_core.config import Config
from hctx_core.figures import counted, money, money_saved, net_saving, readable_size
from hctx_core.remedies import remedy_still_due

_MOST_UNUSED = 5


def gather(since: float, project: str | None, with_days: bool) -> dict[str, Any]:
    from hctx_core.index import declared_tools, ledger  # slow, and `hctx status` does without

    def by(grouping: Any) -> dict[str, Any]:
        return {name: each.as_json() for name, each in ledger.totals_by(grouping, since, project).items()}

    def kept_out(by_hooks: bool) -> dict[str, int]:
        found = ledger.kept_out(since, project, by_hooks=by_hooks)
        return found._asdict() | {"kept_out": found.net}

    groupings = ["day", "project", "client"] if with_days else ["project", "client"]
    return {
        "since": datetime.fromtimestamp(since).astimezone().isoformat(timespec="seconds") if since else None,
        "project": project,
        "totals": ledger.totals(since, project).as_json(),
        "sandbox": kept_out(by_hooks=False),
        "hooks": kept_out(by_hooks=True),
        "definitions": {
            name: each.as_json() for name, each in declared_tools.by_client(since, project).items()
        },
        "not_folded": ledger.reasons(since, project),
        **{f"by_{grouping}": by(grouping) for grouping in groupings},
    }


def describe(stats: dict[str, Any], config: Config) -> Iterator[str]:
    period = f"since {stats['since'][:16].replace('T', ' ')}" if stats["since"] else "all time"
    yield f"{stats['project'] or 'All projects'}, {period}"
    yield from describe_totals(stats["totals"])
    for name in ("sandbox", "hooks"):
        if (use := stats[name])["calls"]:
            balance = "kept out of the context" if use["kept_out"] >= 0 else "more returned than taken in"
            size, taken = readable_size(abs(use["kept_out"])), readable_size(use["taken"])
            yield f"{name.title():<10}{size} {balance} ({taken} taken in, calls: {use['calls']:,})"
    for client, carried in stats["definitions"].items():
        yield from _describe_definitions(client, carried)
    yield from describe_reasons("Not folded:", stats["not_folded"], config)
    for grouping in ("client", "project"):
        if len(groups := stats[f"by_{grouping}"]) > 1:
            yield f"\nRequests  Est. saving  {grouping.title()}"
            for name, totals in groups.items():
                yield f"{totals['requests']:>8,}  {totals['estimated_saving']:>11.1%}  {name or '(unknown)'}"


def _describe_definitions(client: str, carried: dict[str, Any]) -> Iterator[str]:
    definitions = counted(carried["tools"], "definition")
    yield (
        f"Tools     {client or '(unknown)'}: {carried['folded']} of {definitions} folded, "
        f"{readable_size(carried['size'])} sent as {readable_size(carried['size_sent'])}"
    )
    for at, unused in enumerate(carried["unused"][:_MOST_UNUSED]):
        name = (
            f"MCP server {unused['name']} (tools: {unused['tools']})"
            if unused["is_server"]
            else unused["name"]
        )
        yield f"{'' if at else 'never called:':>23} {readable_size(unused['size']):>8}  {_printable(name)}"
    if more := len(carried["unused"][_MOST_UNUSED:]):
        yield f"{'':>34}and {more} more (--json has all)"


def _printable(name: str) -> str:
    """An MCP server chooses its tools' names, so they may hold a terminal's control characters."""
    return name if name.isprintable() else ascii(name)


def describe_totals(totals: dict[str, Any]) -> Iterator[str]:
    folds, recalls = counted(totals["folds"], "fold"), counted(totals["recalls"], "recall")
    yield f"Requests  {totals['requests']:,} ({folds}, {recalls})"
    if not totals["input_tokens"]:
        return
    avoided = totals["estimated_tokens_avoided"]
    yield (
        f"Tokens    {totals['input_tokens']:,} sent, {totals['cache_hit_rate']:.0%} from the cache; "
        f"an estimated {abs(avoided):,} {'added' if avoided < 0 else 'avoided'}"
    )
    yield f"Bill      {net_saving(totals['estimated_saving'])}"
    if totals["dollars"] is not None:
        saved = money_saved(totals["estimated_dollars_saved"])
        part = " (only requests with a known price)" if totals["unpriced_cost"] else ""
        yield f"Money     {money(totals['dollars'])} spent, an estimated {saved}{part}"


def describe_reasons(heading: str, reasons: dict[str, int], config: Config) -> Iterator[str]:
    if reasons:
        yield heading
    for reason, count in reasons.items():
        yield f"  {count:>6,}  {reason}"
        if remedy := remedy_still_due(reason, config).text:
            yield f"{'':<10}{remedy}"
