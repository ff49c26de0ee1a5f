"""The file for a bug report. It takes nothing from the index's texts, the environment or a client's files."""

import json
import platform
import sqlite3
import sys
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from hctx_cli.doctor.findings import Finding, as_data
from hctx_core import HctxError, home
from hctx_core.config import load_config
from hctx_core.editing.document import content_of, save
from hctx_core.masking import masked

_LOG_LINES = 200
_LIBRARIES = ("mitmproxy", "mcp", "peewee", "cryptography", "click")


def write_report(file: Path, findings: list[Finding]) -> None:
    log = (content_of(home.log_file()) or b"").decode(errors="replace").splitlines()
    report = as_data(findings) | {
        "system": platform.platform(),
        "console": sys.stdout.encoding,
        "versions": {"python": platform.python_version(), "sqlite": sqlite3.sqlite_version}
        | {name: version(name) for name in _LIBRARIES},
        # Only our logger's own lines: a crash also prints there, and its message may quote anything.
        "log": [line for line in log if line[:4].isdigit() or line.startswith('  File "')][-_LOG_LINES:],
    }
    with suppress(HctxError):
        report["config"] = load_config().as_json()
    save(file, json.dumps(_redacted(report), indent=2, ensure_ascii=False).encode(errors="replace"))


def _redacted(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _redacted(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return list(map(_redacted, value))
    return masked(value).replace(str(Path.home()), "~") if isinstance(value, str) else value
