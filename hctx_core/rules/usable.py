"""Whether our tools would work for a client, here and now. One that would be refused is never recommended."""

from pathlib import Path
from urllib.parse import urlsplit

from hctx_core import HctxError, home
from hctx_core.clients import find_client
from hctx_core.rules.confinement import can_confine
from hctx_core.rules.hosts import policy_of


def can_run_code(client_id: str, folder: Path) -> bool:
    try:
        policy = policy_of(client_id, home.project_root(folder), folder)
        policy.check_any_code()
    except HctxError:
        return False
    return (not policy.limits or can_confine()) and not runs_tools_unasked(client_id)


def can_fetch(client_id: str, folder: Path, url: str) -> bool:
    try:
        policy_of(client_id, home.project_root(folder), folder).check_host(urlsplit(url).hostname or "")
    except (HctxError, ValueError):
        return False
    return not runs_tools_unasked(client_id)


def runs_tools_unasked(client_id: str) -> bool:
    """Whether the client that started us is in a mode where it refuses its own shell, yet would run ours."""
    client = find_client(client_id)
    if not (client and client.never_asks_with):
        return False
    import psutil  # slow to import, and the MCP server asks this before its first answer

    try:
        starters = psutil.Process().parents()[:3]  # a shell or a launcher may stand between
        return any(flag in each.cmdline() for each in starters for flag in client.never_asks_with)
    except psutil.Error:
        return False
