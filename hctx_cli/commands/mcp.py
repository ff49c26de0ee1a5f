import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hctx_cli.quick_start import uncollected

if TYPE_CHECKING:
    from hctx_core.live_config import LiveConfig


@click.command("mcp")
@click.option("--client", default="", metavar="ID", help="Whose output cap and permission rules apply.")
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder to work in, if not the client's own.",
)
@click.option("--http", is_flag=True, help="Serve on loopback, with a token, for several clients to share.")
@click.option("--port", type=click.IntRange(0, 65535), default=8788, show_default=True, help="For --http.")
def command(client: str, project: Path | None, http: bool, port: int) -> None:
    """Run the MCP server, by default on standard input and output.

    \b
    Example: hctx mcp --client claude-code
    """
    from hctx_cli.settings import settings
    from hctx_core.live_config import LiveConfig

    if http:
        _serve_http(client, LiveConfig(settings), project, port)
    else:
        _serve_stdio(client, LiveConfig(settings), project)


def _serve_stdio(client: str, config: "LiveConfig", project: Path | None) -> None:
    """Each step imports only what it needs, since the client waits for the first."""
    with uncollected():
        from hctx_mcp.opening import Opening
        from hctx_mcp.project_folder import named_folder

        folder = named_folder(client, project) or Path().resolve()
        opening = Opening(client, config, folder, os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
        opening.answer_from_memory()

    from hctx_core.hooks.presence import announced

    with announced(client):
        with uncollected():
            from dataclasses import replace

            from hctx_hooks.errand_runner import running_errands
            from hctx_mcp.server import end_process
            from hctx_mcp.stdio import serve_stdio
            from hctx_mcp.workspace import Workspace

        # The client may have sent its first request to the model while we were loading.
        workspace = replace(Workspace.of(client, config, project), started=opening.started)
        with running_errands():
            serve_stdio(workspace, opening)
    end_process()


def _serve_http(client: str, config: "LiveConfig", project: Path | None, port: int) -> None:
    with uncollected():
        from hctx_mcp.shared_server import serve_http
        from hctx_mcp.workspace import Workspace

    workspace = Workspace.of(client, config, project)

    def announce(url: str, token_file: Path) -> None:
        click.echo(f"Serving {workspace.folder} at {url}")
        click.echo(f"Send `Authorization: Bearer TOKEN`; the token is in {token_file}")

    serve_http(workspace, port, announce)
