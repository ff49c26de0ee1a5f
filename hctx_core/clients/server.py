"""The entries for our MCP server that most clients' settings have in common."""

from typing import Any

from hctx_core import SERVER_NAME
from hctx_core.clients.client import Document, Slot

# These only read, so they are approved in advance. For any other, the client asks as its own rules say.
APPROVED_TOOLS = (
    *("decompress", "compress", "hc_search", "hc_status", "hc_doctor"),
    *("ctx_search", "ctx_stats", "ctx_doctor", "ctx_upgrade"),
)
APPROVED_NAMES = tuple(f"mcp__{SERVER_NAME}__{tool}" for tool in APPROVED_TOOLS)
# They run code, fetch or delete, so they must never run unasked.
_ACTING_TOOLS = (
    *("ctx_batch_execute", "ctx_execute", "ctx_execute_file"),
    *("ctx_fetch_and_index", "ctx_job", "ctx_purge"),
)
ACTING_NAMES = tuple(f"mcp__{SERVER_NAME}__{tool}" for tool in _ACTING_TOOLS)
ASKING_TOOLS = (*_ACTING_TOOLS, "ctx_index", "ctx_insight")
APPROVALS = {"permissions": {"allow": list(APPROVED_NAMES)}}

SERVER = {"command": Slot.SERVER_PROGRAM, "args": Slot.SERVER_ARGUMENTS, "env": Slot.SERVER_ENVIRONMENT}
# The variables that the server reads, for clients that pass on only those that are listed. We list names and
# never write values, since a proxy's URL may hold a password.
SERVER_VARIABLES = (
    # To fetch a page.
    *("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"),
    *("https_proxy", "http_proxy", "all_proxy", "no_proxy"),
    # To start the proxy and a browser for the dashboard, and for the doctor to ask the service manager.
    *("HYPERCONTEXT_TOKEN", "BROWSER", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY"),
    *("DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"),
)

# For clients with settings like Claude Code's. Our variables go in `env`, or the user's `env` would win.
SETTINGS = Document("flag", "--settings", {"env": Slot.CLIENT_ENVIRONMENT, **APPROVALS})
HOOKS = Document("flag", "--settings", {"hooks": Slot.HOOKS})
OPENCODE_SERVER = {
    "mcp": {
        SERVER_NAME: {"type": "local", "command": Slot.SERVER_COMMAND, "environment": Slot.SERVER_ENVIRONMENT}
    },
    # OpenCode runs any MCP tool without asking, unless it is listed here.
    "permission": {f"{SERVER_NAME}_{tool}": "ask" for tool in ASKING_TOOLS},
}


def mcp_servers(**options: Any) -> dict[str, Any]:
    return {"mcpServers": {SERVER_NAME: SERVER | options}}
