"""What the catalogue says about one client."""

from typing import NamedTuple

# For a client that documents no limit: under the 10 KB of the strictest one known, for ASCII text.
DEFAULT_OUTPUT_CAP = 9_000


class Client(NamedTuple):
    id: str
    name: str
    output_cap: int = DEFAULT_OUTPUT_CAP  # characters of an MCP answer that the client shows whole
