import click
from click.shell_completion import get_completion_class


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish", "powershell"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the script that completes commands, options and clients in a shell.

    \b
    Example: eval "$(hctx completion bash)"
             hctx completion fish | source
             hctx completion powershell | Out-String | Invoke-Expression
    """
    completer = get_completion_class(shell)
    assert completer
    click.echo(completer(context.find_root().command, {}, "hctx", "_HCTX_COMPLETE").source())
