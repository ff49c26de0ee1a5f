from pathlib import Path

import click


@click.command("index")
@click.argument("target", metavar="PATH|URL")
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    help="Index it for this project, in place of the current folder's.",
)
@click.option("--source", default="", help="The name that search shows for it.")
@click.option("--max-files", type=click.IntRange(1), default=20_000, show_default=True)
def command(target: str, project: Path, source: str, max_files: int) -> None:
    """Make a file, folder or web page searchable, for you and for agents.

    \b
    Example: hctx index docs/
    """
    import sys

    from hctx_core import home
    from hctx_core.index.originals import Holder
    from hctx_core.search.indexing import catch_up, pending_bytes
    from hctx_core.sources.files import Stored, permit_all
    from hctx_core.sources.pages import store_page
    from hctx_core.sources.paths import store_path
    from hctx_core.text import to_bytes

    holder = Holder(home.project_of(project), "", "sandbox/content", source)
    click.echo("Reading", err=True)
    if "://" in target:
        page = store_page(target, holder, max_age=0)
        source, stored = page.source, Stored([page.ref], len(to_bytes(page.text)))
    else:
        source = source or Path(target).as_posix()
        stored = store_path(
            Path(target).absolute(), holder._replace(source=source), permit_all, None, max_files
        )
    with click.progressbar(length=pending_bytes(), label="Indexing", file=sys.stderr) as bar:
        catch_up(bar.update)
    click.echo(stored.describe(source))
    sys.exit(0 if stored.refs else 1)
