import json

import click

from hctx_cli.options import project_option


@click.command("resume")
@project_option
def command(folder: str | None) -> None:
    """Fold and run the hooks again after `hctx pause`.

    Alone, it ends every pause.

    \b
    Example: hctx resume
    """
    from hctx_cli.settings import settings
    from hctx_core import HctxError, home
    from hctx_core.editing.config_file import set_key

    if folder is None:
        set_key("compression.paused", "false")
        set_key("compression.pausedProjects", "[]")
        click.echo("Folding again.")
        return
    config, project = settings(), home.project_of(folder)
    if config["compression.paused"]:
        raise HctxError("all projects are paused. To go on in all: hctx resume")
    others = [each for each in config["compression.pausedProjects"] if each != project]
    set_key("compression.pausedProjects", json.dumps(others))
    click.echo(f"Folding again in {project}.")
