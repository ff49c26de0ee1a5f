import json
from typing import Literal

import click

from hctx_cli.quick_start import uncollected


@click.command("search")
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@click.option(
    "--scope", type=click.Choice(["sandbox", "compression"]), help="Only stored output, or only history."
)
@click.option("--limit", type=click.IntRange(1, 1000), default=10, show_default=True, help="How many hits.")
@click.option(
    "--project", metavar="DIR", default=".", help="Search this project, also if its folder is gone."
)
@click.option("--all-projects", is_flag=True, help="Search other projects too.")
@click.option("--json", "as_json", is_flag=True, help="Print the hits as a JSON array.")
def command(
    words: tuple[str, ...],
    scope: Literal["sandbox", "compression"] | None,
    limit: int,
    project: str,
    all_projects: bool,
    as_json: bool,
) -> None:
    """Search conversations, stored output and indexed files.

    It covers this project, and conversations whose project is not known.

    \b
    Example: hctx search "connection refused"
    """
    with uncollected():
        from hctx_cli.saved_index import save_pending
        from hctx_core.index import projects
        from hctx_core.search import Scope, describe_hits, search
        from hctx_core.sources.files import refresh

    save_pending()
    project = projects.named(project)
    refresh(own_names := projects.names_of(project))
    names = None if all_projects else (*own_names, *projects.unknown())
    hits = search(" ".join(words), Scope(names, area=scope or ""), limit)
    if as_json:
        rows = [
            vars(hit) | {"lines": [line._asdict() for line in hit.lines], "caveats": hits.caveats}
            for hit in hits
        ]
        click.echo(json.dumps(rows, indent=2))
    else:
        click.echo(describe_hits(hits, with_project=all_projects, with_titles=True))
        if not (hits or all_projects):
            click.echo(f"That was the project {project}. Add --all-projects to search the others.", err=True)
