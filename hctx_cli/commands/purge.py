import click

from hctx_cli.options import yes_option
from hctx_cli.time_option import moment
from hctx_core.figures import counted


@click.command("purge")
@click.option("--session", metavar="ID", help="One session, as `hctx export --list` names it.")
@click.option("--with-continuations", is_flag=True, help="Also the sessions that resumed or forked it.")
@click.option(
    "--project", metavar="[DIR]", is_flag=False, flag_value=".", help="One project (default: here)."
)
@click.option(
    "--older-than", type=moment, metavar="WHEN", help="What was last used before an age (30d) or a date."
)
@click.option("--all", "everything", is_flag=True, help="Everything.")
@yes_option
def command(
    session: str | None,
    with_continuations: bool,
    project: str | None,
    older_than: float | None,
    everything: bool,
    yes: bool,
) -> None:
    """Delete stored history, output and statistics for good.

    They go from the search index and the file's free pages too. Given several options, it deletes only what
    meets them all.

    \b
    Example: hctx purge --project --older-than 14d
    """
    from hctx_cli.saved_index import save_pending
    from hctx_core.cleanup import erasure
    from hctx_core.index import projects

    if "" in (session, project):  # an unset shell variable must not widen the purge
        raise click.UsageError("--session and --project must not be empty")
    choice = erasure.Choice(project and projects.named(project), session, older_than)
    is_limited = choice != erasure.Choice()
    if (everything and is_limited) or not (everything or is_limited):
        raise click.UsageError("give either --all, or any of --session, --project and --older-than")
    if with_continuations and not session:
        raise click.UsageError("--with-continuations needs --session")
    save_pending()
    if later := erasure.continuations_of(session) if session else ():
        click.echo(f"Session {session} was continued as {', '.join(later)}, which keeps its history.")
        if with_continuations or (not yes and click.confirm("Purge that too?")):
            choice = choice._replace(continuations=later)
    extent = erasure.extent_of(choice)
    if not any(extent) and older_than is None and not everything:
        gone = ", ".join(projects.vanished()) if project else ""
        advice = f". If it has moved, name its old path. These folders are gone: {gone}" if gone else ""
        if session:
            advice += ". `hctx export --list` shows each conversation's session, whose whole id is needed"
        named = " in ".join(filter(None, [session and f"session {session}", choice.project]))
        raise click.ClickException(f"nothing is stored for {named}{advice}")
    if any(extent) and not yes:
        click.confirm(f"Delete {_amount(extent.texts, extent.requests)}? This cannot be undone.", abort=True)
    erased = erasure.erase(choice)
    save_pending()  # a running proxy then drops what it has of them in memory
    click.echo(f"Deleted {_amount(erased.texts, erased.requests)}.")
    if erased.shared:
        click.echo(
            f"Kept {counted(erased.shared, 'text')} that another session or a newer conversation needs."
        )
    if later and not choice.continuations:
        click.echo(f"To delete them too: hctx purge --session {later[0]} --with-continuations")
    if not erased.wiped:
        raise click.ClickException(
            "another process was reading the index, so its files may still hold deleted text. "
            "To clear that: hctx purge --older-than 9999d"
        )


def _amount(texts: int, requests: int) -> str:
    return f"{counted(texts, 'stored text')} and the figures of {counted(requests, 'request')}"
