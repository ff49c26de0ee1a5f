import json

import click


@click.command("clients")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON list, with each client's MCP file.")
def command(as_json: bool) -> None:
    """List the known clients: which are installed, and what each can use.

    \b
    Example: hctx clients --json
    """
    from hctx_cli.setup.listing import rows, table
    from launchers.setup.journal import read_journal

    found = rows(read_journal())
    click.echo(json.dumps(found) if as_json else "\n".join(table(found)))
