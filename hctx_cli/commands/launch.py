import click

from hctx_cli.settings import settings


@click.command("launch", context_settings={"allow_interspersed_args": False})
@click.argument("client")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
@click.pass_context
def command(context: click.Context, client: str, arguments: tuple[str, ...]) -> None:
    """Run a coding agent behind the proxy, with our MCP server, for this run only.

    CLIENT is qoder, trae, codebuddy, claude-code, codex, gemini-cli, qwen-code or opencode.
    All that follows it goes to the client.

    \b
    Example: hctx launch claude-code --continue
    """
    from launchers.launch import find_installed, launch

    def say(line: str) -> None:
        click.echo(f"hctx: {line}", err=True)

    context.exit(launch(find_installed(client), arguments, settings(), say))
