import json

import click

from hctx_cli.settings import settings
from hctx_core import home


@click.group("config")
def command() -> None:
    """Show or change the settings.

    \b
    Example: hctx config show
    """


@command.command()
def path() -> None:
    """Print where config.json is.

    \b
    Example: hctx config path
    """
    click.echo(home.config_file())


@command.command()
def show() -> None:
    """Print the settings in force, defaults included.

    \b
    Example: hctx config show
    """
    click.echo(json.dumps(settings().as_json(), indent=2, ensure_ascii=False))


@command.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("key")
@click.argument("value")
def set_(key: str, value: str) -> None:
    """Change one setting. A running proxy follows at once, except for its host and port.

    \b
    Example: hctx config set profile careful
    """
    from hctx_core.editing.config_file import set_key

    click.echo(f"{key} = {json.dumps(set_key(key, value), ensure_ascii=False)}")
    if key in ("compression.host", "compression.port"):
        click.echo("To move a running proxy there: hctx start --restart")
        click.echo("`hctx doctor` names the clients whose base URLs must follow.")
