"""Loading the installed packages, which a hook starts without."""

import os
import sys

_LONGEST_RUN = 8  # seconds
_INDEX_PATIENCE = 0.5  # seconds


def load() -> None:
    """Make the installed packages importable, and see to it that the hook ends in any case."""
    if not sys.flags.no_site or "site" in sys.modules:
        return
    import site
    import threading

    site.main()
    deadline = threading.Timer(_LONGEST_RUN, os._exit, [0])
    deadline.daemon = True
    deadline.start()


def load_index() -> None:
    """The user is waiting, so a locked index is soon given up on."""
    if not sys.flags.no_site:  # not in a hook, but in the MCP server
        return
    load()
    from hctx_core.index import database

    database.BUSY_SECONDS = _INDEX_PATIENCE
