import json

import click

from hctx_cli.options import project_option


@click.command("pause")
@project_option
def command(folder: str | None) -> None:
    """Stop new folds and the hooks until `hctx resume`.

    It holds at once, in running sessions too, and the proxy shrinks no new output. What is folded stays so,
    the cache holds, and references still open. The MCP tools work as before, so ctx_execute still answers
    with digests.

    \b
    Example: hctx pause
             hctx pause --project
    """
    from hctx_cli.settings import settings
    from hctx_core import home
    from hctx_core.editing.config_file import set_key

    if folder is None:
        set_key("compression.paused", "true")
        click.echo("Folding and the hooks are paused in all projects. To go on: hctx resume")
        return
    project = home.project_of(folder)
    set_key(
        "compression.pausedProjects", json.dumps(sorted({*settings()["compression.pausedProjects"], project}))
    )
    click.echo(f"Folding and the hooks are paused in {project}. To go on, run there: hctx resume --project")
