import sys
from pathlib import Path

import click

from hctx_cli.result_file import check_replaceable


@click.command("export")
@click.argument("named", metavar="[ID]", required=False)
@click.option("--list", "only_list", is_flag=True, help="List the conversations instead.")
@click.option("--json", "as_json", is_flag=True, help="JSON instead of Markdown.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write this file.")
def command(named: str | None, only_list: bool, as_json: bool, output: Path | None) -> None:
    """Write a conversation whole, as Markdown or JSON.

    ID is the start of a conversation's id or a session's; the default is this project's latest.

    \b
    Example: hctx export -o conversation.md
    """
    from hctx_cli import export
    from hctx_cli.saved_index import save_pending
    from hctx_core import HctxError, home
    from hctx_core.digest.terminal import clean
    from hctx_core.index import activity, projects

    if only_list and (as_json or output):
        raise click.UsageError("--list prints a table, so it goes with neither --json nor -o")
    if output:
        check_replaceable(output, rb'(# Conversation |\{\s*"conversation": ")[0-9a-f]{16}\b')
    save_pending()
    if only_list:
        click.echo("\n".join(export.listing(activity.conversations(named=named or ""))))
        return
    if named is None:
        here = (*projects.names_of(home.project_of(Path.cwd())), "")
        named = next((each.id for each in activity.conversations() if each.project in here), None)
    if named is None:
        raise HctxError("this project has no conversation yet. To see the others: hctx export --list")
    document = export.gather(activity.one_conversation(named))
    if not document["entries"]:
        raise HctxError(document["note"])
    text = "\n".join((export.as_json if as_json else export.as_markdown)(document)) + "\n"
    if not output and sys.stdout.isatty():
        text = clean(text)
    content = text.encode(errors="backslashreplace")  # spells a lone surrogate as JSON does
    if output:
        home.private_file(output).write_bytes(content)
    else:
        sys.stdout.buffer.write(content)
    if output or document["missing"]:
        click.echo(document["note"], err=True)
