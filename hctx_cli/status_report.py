"""What `hctx status` shows."""

import time
from collections.abc import Iterator
from typing import Any

from hctx_core import VERSION, home
from hctx_core.config import Config
from hctx_core.index import ledger
from hctx_core.proxy_record import url_of
from launchers import daemon

_DAY = 86_400


def gather(config: Config) -> dict[str, Any]:
    proxy = daemon.find_proxy()
    health = proxy and proxy.ask("POST", "save")
    totals = ledger.totals()
    return {
        "running": bool(health),
        "pid": proxy and proxy.record.pid,
        "url": proxy.record.url if proxy else url_of(config["compression.host"], config["compression.port"]),
        "version": health["version"] if health else VERSION,
        "home": str(home.home()),
        "profile": config["profile"],
        "compression": config["compression.enabled"],
        "totals": totals._asdict() | {"estimated_saving": round(totals.estimated_saving, 4)},
        "not_folded_today": ledger.reasons(since=time.time() - _DAY),
    }


def describe(status: dict[str, Any]) -> Iterator[str]:
    if status["running"]:
        yield f"Proxy     running on {status['url']} (pid {status['pid']})"
    elif status["pid"]:
        yield f"Proxy     not answering (pid {status['pid']}); try: hctx start --restart"
    else:
        yield "Proxy     not running; start it with: hctx start"
    yield f"Folding   {status['profile'] if status['compression'] else 'off (compression.enabled is false)'}"
    yield f"Home      {status['home']}"
    totals = status["totals"]
    yield f"Requests  {totals['requests']:,} ({totals['folds']:,} folds, {totals['recalls']:,} recalls)"
    if sent := totals["input_tokens"]:
        cached, direct = totals["cached_tokens"] / sent, totals["estimated_direct_tokens"]
        yield f"Tokens    {sent:,} sent, {cached:.0%} cached; an estimated {direct:,} without hctx"
        share, dollars = totals["estimated_saving"], totals["estimated_dollars_saved"]
        money = (
            "" if dollars is None else f" ({'-' * (dollars < 0)}${abs(dollars):,.2f} where prices are known)"
        )
        yield f"Bill      an estimated net {'loss' if share < 0 else 'saving'} of {abs(share):.1%}{money}"
    if status["not_folded_today"]:
        yield "Not folded in the last 24 hours:"
        yield from (f"  {count:>6,}  {reason}" for reason, count in status["not_folded_today"].items())
