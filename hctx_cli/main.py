"""The entry point. A command's module is imported only when it is needed, so that start-up stays short."""

import importlib
import io
import pkgutil
import sys
from typing import Any

import click

from hctx_cli import commands
from hctx_cli.quick_start import skip_last_collection
from hctx_core import VERSION, HctxError
from hctx_core.causes import cause_of


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def main(self, *arguments: Any, **options: Any) -> Any:
        skip_last_collection()
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                # Agents and scripts read a pipe as UTF-8. A terminal may lack a character.
                stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
        # On Windows, click expands `*`, `~` and `%NAME%`. A prompt or a pattern must stay as typed.
        takes_text = bool({"launch", "search", "handoff", "decompress", "config"} & set(sys.argv[1:2]))
        return super().main(*arguments, windows_expand_args=not takes_text, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # click ends quietly on it
            raise
        except (HctxError, OSError, UnicodeEncodeError) as error:
            raise click.ClickException(cause_of(error)) from None
        except (click.ClickException, click.Abort, click.exceptions.Exit):
            raise
        except Exception as error:
            from hctx_core.index.database import INDEX_ERRORS  # slow to import, so only now

            if isinstance(error, INDEX_ERRORS):
                raise click.ClickException(f"the index cannot be used: {error}. Run: hctx doctor") from None
            raise


@click.group(cls=Commands, name="hctx", context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="hctx")
def main() -> None:
    """HyperContext folds a coding agent's old history into summaries that it can open again.

    \b
    Example: hctx launch claude-code
    """
