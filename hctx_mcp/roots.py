"""Finding the project of a client that starts its servers elsewhere, as IDEs do in the home folder."""

from pathlib import Path
from urllib.request import url2pathname

from mcp import MCPError, types
from mcp.server.session import ServerSession

_PATIENCE_SECONDS = 3


async def folder_by_roots(session: ServerSession, started_in: Path) -> Path:
    """The client's first root, unless we were started inside one of them."""
    if not (session.can_send_request and session.client_capabilities and session.client_capabilities.roots):
        return started_in
    try:
        listed = await session.send_request(
            types.ListRootsRequest(), types.ListRootsResult, _PATIENCE_SECONDS
        )
    except (MCPError, ValueError):  # no answer, or roots that are not file URLs
        return started_in
    local = (root.uri.path or "" for root in listed.roots if not root.uri.host)
    # VS Code and its forks escape the colon of a Windows drive, which `url2pathname` would then not see.
    paths = (Path(url2pathname(path.replace("%3A", ":"))) for path in local)
    roots = [path.resolve() for path in paths if path.is_dir()]
    return roots[0] if roots and not any(map(started_in.is_relative_to, roots)) else started_in
