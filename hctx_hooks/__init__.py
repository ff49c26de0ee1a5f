"""What clients run on every event, and the status line.

Most events need only a record in the spool, and get by on a little of the standard library. Slow work is in
`errands`, which our MCP server runs if it can. Whatever else needs an installed package calls
`libraries.load()` first.
"""

import sys


def complain(error: BaseException) -> None:
    """Clients show this in their debug output."""
    sys.stderr.buffer.write(f"hctx hook: {type(error).__name__}: {error}\n".encode(errors="replace"))
    sys.stderr.flush()
