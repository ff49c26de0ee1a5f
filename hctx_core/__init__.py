"""What the proxy, the MCP server, the hooks and the command line share."""

VERSION = "0.1.0"
SERVER_NAME = "hypercontext"  # what clients call our MCP server


class HctxError(Exception):
    """A failure whose message is written for the user: it names the cause and, if there is one, the fix."""
