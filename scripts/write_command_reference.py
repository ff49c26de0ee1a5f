"""Writes docs/commands.md from each command's --help. Run it with .venv/bin/python after changing one."""

from collections.abc import Iterator
from pathlib import Path

import click

from hctx_cli.main import main

PAGE = Path(__file__).parents[1] / "docs" / "commands.md"
_OPENING = (
    "# Commands\n\nThis is what `--help` prints. `scripts/write_command_reference.py` writes the page.\n"
)


def helps(
    command: click.Command = main, name: str = "hctx", parent: click.Context | None = None
) -> Iterator[tuple[str, str]]:
    context = click.Context(command, parent, name, terminal_width=100, **command.context_settings)
    yield context.command_path, command.get_help(context)
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            yield from helps(command.get_command(context, child) or command, child, context)


def page() -> str:
    return _OPENING + "".join(f"\n## {path}\n\n```text\n{text}\n```\n" for path, text in helps())


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
