import json

import click

from hctx_cli.quick_start import uncollected
from hctx_cli.settings import settings


@click.command("status")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(as_json: bool) -> None:
    """Show whether the proxy runs, what it saved, and why requests were not folded.

    \b
    Example: hctx status --json
    """
    with uncollected():
        from hctx_cli.status_report import describe, gather

        config = settings()
        status = gather(config)
    click.echo(json.dumps(status) if as_json else "\n".join(describe(status, config)))
