from pathlib import Path

import click


@click.command("mcp")
@click.option("--client", default="", metavar="ID", help="Whose output cap and permission rules apply.")
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder to work in, if not the client's own.",
)
def command(client: str, project: Path | None) -> None:
    """Run the MCP server on standard input and output.

    \b
    Example: hctx mcp --client claude-code
    """
    from hctx_cli.settings import settings
    from hctx_mcp.server import serve_stdio
    from hctx_mcp.workspace import Workspace

    serve_stdio(Workspace.of(client, settings(), project))
