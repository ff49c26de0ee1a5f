"""What a command says while it changes things."""

import errno
import os
import sys

import click


def tell(line: str) -> None:
    """A reader that has left, as `| head` does, must not stop the work half way."""
    try:
        click.echo(line)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows gives the second for a closed pipe
            raise
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, sys.stdout.fileno())
        os.close(nowhere)
