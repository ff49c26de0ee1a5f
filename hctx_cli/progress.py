"""What a command says while it changes things."""

import os
import sys

import click


def tell(line: str) -> None:
    """A reader that has left, as `| head` does, must not stop the work half way."""
    try:
        click.echo(line)
    except OSError:  # on Windows, a closed pipe is not a BrokenPipeError
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, sys.stdout.fileno())
        os.close(nowhere)
