import json

import click

from hctx_cli.settings import settings_or_defaults
from hctx_cli.time_option import moment


@click.command("stats")
@click.option("--since", type=moment, metavar="WHEN", help="An age (12h, 7d, 2w) or a date (2026-12-31).")
@click.option(
    "--project", metavar="[DIR]", is_flag=False, flag_value=".", help="Only this project (default: here)."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, with figures by day too.")
def command(since: float | None, project: str | None, as_json: bool) -> None:
    """Show what was sent, and what was saved.

    The saving is an estimate, and net: cache rewrites, recalls and our own tools are counted against it.

    \b
    Example: hctx stats --since 7d --project
    """
    from hctx_cli.saved_index import save_pending
    from hctx_cli.stats_report import describe, gather
    from hctx_core.index import projects

    save_pending()
    stats = gather(since or 0, projects.named(project) if project else None, with_days=as_json)
    click.echo(json.dumps(stats) if as_json else "\n".join(describe(stats, settings_or_defaults())))
