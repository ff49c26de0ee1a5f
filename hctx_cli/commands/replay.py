import sys
from pathlib import Path

import click

from hctx_cli.progress import tell
from hctx_cli.result_file import check_replaceable
from hctx_cli.settings import settings


@click.command("replay")
@click.argument(
    "files", metavar="[FILE]...", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.option(
    "--last", type=click.IntRange(1), default=20, show_default=True, help="How many sessions, with no FILE."
)
@click.option("--html", type=click.Path(dir_okay=False, path_type=Path), help="Write charts to this file.")
def command(files: tuple[Path, ...], last: int, html: Path | None) -> None:
    """Estimate what folding would have saved on your own past sessions.

    It finds the transcripts of Claude Code, Codex, CodeBuddy and Qoder, and runs them through the real fold.
    It sends nothing, calls no model, and leaves the index alone.

    \b
    Example: hctx replay --html replay.html
    """
    from hctx_cli.replay.report import PAGE_MARK, as_html, describe, replay_files
    from hctx_cli.replay.transcripts import latest_sessions, searched_folders
    from hctx_core import HctxError, home

    if html:
        check_replaceable(html, PAGE_MARK.encode())
    config, chosen = settings(), list(files) or latest_sessions(last)
    if not chosen:
        folders = ", ".join(folder for folder, _ in searched_folders())
        raise HctxError(f"no transcripts were found in {folders}; name a FILE")
    length = sum(file.stat().st_size for file in chosen)
    with click.progressbar(
        length=length, label="Replaying", file=sys.stderr, hidden=not sys.stderr.isatty()
    ) as bar:
        outcome = replay_files(chosen, config, lambda size: bar.update(round(size)))
        bar.update(length)
    for warning in outcome.warnings:
        click.echo(f"Warning: {warning}", err=True)
    if not outcome.requests:
        raise HctxError("no request could be replayed")
    tell("\n".join(describe(outcome)))
    if html:
        home.private_file(html).write_bytes(as_html(outcome).encode(errors="replace"))
        tell(f"The charts are in {html}")
