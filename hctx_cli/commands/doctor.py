import json
from pathlib import Path

import click

from hctx_cli.progress import tell
from hctx_cli.result_file import check_replaceable


@click.command("doctor")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option(
    "--report",
    type=click.Path(dir_okay=False, path_type=Path),
    is_flag=False,
    flag_value="hctx-report.json",
    metavar="[FILE]",
    help="Also write a file for a bug report, with no secrets or conversation text.",
)
@click.pass_context
def command(context: click.Context, as_json: bool, report: Path | None) -> None:
    """Check the installation, and name the fix for each fault. Exits with 1 if there is a problem.

    \b
    Example: hctx doctor --report
    """
    from hctx_cli.doctor.checks import examine
    from hctx_cli.doctor.findings import as_data, describe, is_healthy
    from hctx_cli.doctor.report import write_report

    if report:
        check_replaceable(report, rb'\{\s*"version": "[^"]*",\s*"ok":')
    findings = examine()
    tell(json.dumps(as_data(findings)) if as_json else "\n".join(describe(findings)))
    if report:
        write_report(report, findings)
        click.echo(f"Wrote {report}. Read it before you share it.", err=as_json)
    context.exit(0 if is_healthy(findings) else 1)
