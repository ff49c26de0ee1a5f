import sys
from pathlib import Path

import click

from hctx_cli.quick_start import uncollected


@click.command("decompress")
@click.argument("refs", metavar="REF...", nargs=-1, required=True)
@click.option("--full", is_flag=True, help="Print every original under it, verbatim.")
@click.option("--lines", metavar="A-B,...", help="Only these lines, counted from 1. -N is the last N.")
@click.option("--grep", metavar="PATTERN", help="Only the lines that match this regular expression.")
@click.option("--context", "-C", type=click.IntRange(0, 1000), default=0, help="Lines around each match.")
def command(refs: tuple[str, ...], full: bool, lines: str | None, grep: str | None, context: int) -> None:
    """Open a ctx:// reference.

    A chapter shows its episodes, an episode its steps, and an output or image itself. Without --lines,
    --grep searches every original under it, and so numbers the lines as --full does.

    \b
    Example: hctx decompress ctx://k3x7q2mfab4c --grep FAILED
    """
    with uncollected():
        from hctx_cli.restored import write_restored
        from hctx_core import HctxError, home
        from hctx_core.tools.recall import recall

    project, failed = home.project_of(Path.cwd()), False
    for ref in refs:
        try:
            pieces = recall(ref, project=project, full=full, lines=lines, grep=grep, context=context)
            write_restored(pieces, heading=ref if len(refs) > 1 else None)
        except HctxError as error:
            click.echo(f"Error: {error}", err=True)
            failed = True
    sys.exit(1 if failed else 0)
