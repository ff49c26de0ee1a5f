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
    from hctx_core.remedies import SWITCH_ON

    config, project = settings(), home.project_of(folder) if folder else None
    paused = config["compression.pausedProjects"]
    if project is None:
        set_key("compression.paused", "false")
        set_key("compression.pausedProjects", "[]")
    elif config["compression.paused"]:
        raise HctxError("all projects are paused. To go on in all: hctx resume")
    elif project not in paused:
        click.echo(f"{project} was not paused." + (f" Still paused: {', '.join(paused)}" if paused else ""))
        return
    else:
        set_key("compression.pausedProjects", json.dumps([each for each in paused if each != project]))
    where = f" in {project}" if project else ""
    if config["compression.enabled"]:
        click.echo(f"Folding again{where}.")
    else:
        click.echo(f"No longer paused{where}, but folding is off. {SWITCH_ON}")
