import sys

import click


@click.command("statusline")
@click.option("--style", type=click.Choice(["hud", "minimal"]), help="Instead of context-status.json's.")
def command(style: str | None) -> None:
    """Print Claude Code's status line, from the JSON that it sends on standard input.

    `hctx setup claude-code --statusline` installs a form of this command that starts faster.

    \b
    Example: echo '{"model": {"id": "glm-4.7"}}' | hctx statusline
    """
    from hctx_hooks.statusline.line import status_line

    is_piped = sys.stdin and not sys.stdin.isatty()
    line = status_line(sys.stdin.buffer.read() if is_piped else b"", style)
    click.echo(line.encode())  # the client reads UTF-8, whatever the console's encoding
