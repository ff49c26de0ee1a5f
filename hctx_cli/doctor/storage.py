"""Checks of our own files."""

import shutil
import sys
import time
from collections.abc import Iterator

from hctx_cli.doctor.findings import Finding, ok, problem, warning
from hctx_cli.saved_index import save_pending
from hctx_core import HctxError, home
from hctx_core.cleanup.erasure import size_on_disk
from hctx_core.config import Config, load_config
from hctx_core.figures import counted, readable_size
from hctx_core.index import ledger
from hctx_core.index.database import INDEX_ERRORS, database, open_index
from hctx_core.remedies import remedy_still_due

_LOW_DISK, _FULL_DISK = 1_000_000_000, 50_000_000  # free bytes
_DAY = 86_400


def config_file(_: Config) -> Iterator[Finding]:
    file = home.config_file()
    try:
        config = load_config()
    except HctxError as error:
        yield problem(str(error), "correct the file, or delete it to have the defaults")
        return
    for line in config.warnings:
        yield warning(f"{file}: {line}", "correct or delete that key")
    if not config["compression.enabled"]:
        yield warning("folding is off", "hctx config set compression.enabled true")
    if config["compression.paused"]:
        yield warning("folding is paused", "hctx resume")
    for project in config["compression.pausedProjects"]:
        yield warning(f"folding is paused in {project}", "hctx resume")
    yield ok(f"{file}" if file.exists() else "the defaults")


def index(_: Config) -> Iterator[Finding]:
    file = home.index_file()
    try:
        open_index()
        (verdict,) = database.execute_sql("PRAGMA quick_check(1)").fetchone()
    except (HctxError, *INDEX_ERRORS) as error:
        verdict = str(error)
    if verdict == "ok":
        yield ok(f"intact, {readable_size(size_on_disk())}")
    else:
        yield problem(
            verdict.replace("\n", " "),
            f"if it is damaged: hctx stop, then move {file.parent} aside. A new index fills itself",
        )
    for aside in sorted(file.parent.glob(f"{file.stem}-damaged-*{file.suffix}")):
        yield warning(f"a damaged index was set aside as {aside}", "check the disk, then delete that file")


def disk(_: Config) -> Iterator[Finding]:
    folder = home.private_folder(home.home())
    free = shutil.disk_usage(folder).free
    detail = f"{free / 1e9:,.2f} GB free at {folder}"
    fix = "free some space, or: hctx purge --older-than 14d. Nothing new is folded on a full disk"
    if free > _LOW_DISK:
        yield ok(detail)
    else:
        yield warning(detail, fix) if free > _FULL_DISK else problem(detail, fix)
    if sys.platform != "win32" and folder.stat().st_mode & 0o077:
        yield warning(f"other users may look into {folder}", "chmod 700 on that folder")


def recent_requests(config: Config) -> Iterator[Finding]:
    save_pending()
    since = time.time() - _DAY
    totals = ledger.totals(since)
    yield ok(
        f"{counted(totals.requests, 'request')} and {counted(totals.folds, 'fold')} in the last 24 hours"
    )
    for reason, count in ledger.reasons(since).items():
        detail = f"{count:,} not folded: {reason}"
        remedy = remedy_still_due(reason, config)
        yield warning(detail, remedy.text) if remedy.is_wrong else ok(detail)._replace(fix=remedy.text)
