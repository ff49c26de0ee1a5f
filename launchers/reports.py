"""Figures from the ledger. A running proxy has the index open, and answers sooner than we could open it."""

from typing import Any

from launchers.daemon import Proxy


def report_from(proxy: Proxy | None, name: str, **arguments: Any) -> dict[str, Any]:
    if proxy and (answer := proxy.ask("POST", "report", {"name": name, **arguments})) and "report" in answer:
        return dict(answer["report"])
    from hctx_core.index.reports import report

    return report(name, **arguments)
