"""What `hctx status` shows."""

from collections.abc import Iterator
from typing import Any

from hctx_cli.stats_report import describe_reasons, describe_totals
from hctx_core import VERSION, home
from hctx_core.config import Config
from hctx_core.proxy.record import url_of
from launchers import daemon
from launchers.reports import report_from


def gather(config: Config) -> dict[str, Any]:
    proxy = daemon.find_proxy()
    health = proxy and proxy.health()
    return {
        "running": bool(health),
        "pid": proxy and proxy.record.pid,
        "url": proxy.record.url if proxy else url_of(config["compression.host"], config["compression.port"]),
        "version": health["version"] if health else VERSION,
        "home": str(home.home()),
        "profile": config["profile"],
        "compression": config["compression.enabled"],
        "paused": config["compression.paused"],
        "paused_projects": config["compression.pausedProjects"],
        **report_from(proxy if health else None, "status"),
    }


def describe(status: dict[str, Any], config: Config) -> Iterator[str]:
    if status["running"]:
        yield f"Proxy     running on {status['url']} (pid {status['pid']})"
    elif status["pid"]:
        yield f"Proxy     not answering (pid {status['pid']}); try: hctx start --restart"
    else:
        yield "Proxy     not running; start it with: hctx start"
    folding = "paused; to go on: hctx resume" if status["paused"] else status["profile"]
    yield f"Folding   {folding if status['compression'] else 'off (compression.enabled is false)'}"
    for project in status["paused_projects"]:
        yield f"Paused    in {project}; to go on: hctx resume"
    yield f"Home      {status['home']}"
    yield from describe_totals(status["totals"])
    yield from describe_reasons("Not folded in the last 24 hours:", status["not_folded_today"], config)
