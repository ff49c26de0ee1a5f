"""The folder that a server is told to work in."""

import os
from pathlib import Path

from hctx_core.clients import find_client


def named_folder(client: str, option: Path | None) -> Path | None:
    """By `--project`, or else by the client's variable."""
    known = find_client(client)
    named = option or (known and os.environ.get(known.project_variable))
    return Path(named).resolve() if named else None
