from typing import TYPE_CHECKING

import click

from hctx_cli.options import complete_client, dry_run_option, yes_option
from hctx_cli.settings import settings

if TYPE_CHECKING:
    from launchers.setup.journal import Feature


@click.command("setup")
@click.argument("names", metavar="[CLIENT]...", nargs=-1, shell_complete=complete_client)
@click.option(
    "--all", "everyone", is_flag=True, help="Every client; where settings change, the installed ones."
)
@click.option("--shim", is_flag=True, help="Make its own name, in your shells, go through `hctx launch`.")
@click.option("--editor", is_flag=True, help="The same for the Claude Code or Codex extension in VS Code.")
@click.option("--apply", is_flag=True, help="Add our MCP server, and rules or base URLs where it needs them.")
@click.option("--hooks", is_flag=True, help="Add our hooks and MCP server.")
@click.option("--plugin", is_flag=True, help="Add both as a plugin, with commands such as ctx-doctor.")
@click.option("--statusline", is_flag=True, help="Add our status line to Claude Code.")
@click.option("--undo", is_flag=True, help="Take out all that setup added.")
@dry_run_option
@yes_option
def command(
    names: tuple[str, ...], everyone: bool, undo: bool, dry_run: bool, yes: bool, **asked: bool
) -> None:
    """Set up a client for good, or undo that.

    Alone, it finds the installed clients, asks, applies, starts the proxy and runs the doctor. With only a
    client's name, it writes scripts and sample settings under our own home, and prints the steps. The options
    edit the client's files, after a backup.

    \b
    Example: hctx setup claude-code --hooks --dry-run
    """
    from hctx_cli.setup import flows, steps

    by_option: dict[str, tuple[Feature, ...]] = {
        "shim": ("shim",),
        "editor": ("editor",),
        "apply": steps.APPLIED,
        "hooks": ("server", "hooks"),
        "plugin": ("plugin",),
        "statusline": ("status line",),
    }
    features = [feature for option, each in by_option.items() if asked[option] for feature in each]
    if undo and features:
        raise click.UsageError("--undo takes out everything, so it goes with no option that adds something")
    names_nobody = not (names or everyone)
    if (names and everyone) or (names_nobody and (undo or features)):
        raise click.UsageError("name a client, or give --all; `hctx clients` lists them")
    if undo:
        flows.undo_clients(names, dry_run, yes)
    elif names or everyone:
        flows.set_up_clients(names, features, settings(), dry_run, yes)
    else:
        flows.guided(settings(), dry_run, yes)
