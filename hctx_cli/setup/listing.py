"""What `hctx clients` shows."""

from collections.abc import Iterator
from typing import Any

from hctx_core.clients import CLIENTS, Client
from hctx_core.hooks.dialects import DIALECTS
from launchers.installed import is_installed
from launchers.setup.journal import Journal

EDITIONS = {False: "International", True: "China"}
_NOTES = """\
hooks     shrink: they also shorten big output. record: they keep the session's memory, and give hints.
checked   run: tested with the real client. read: from its documents and public reports only.
Where no route is documented, put the proxy in front of a base URL, or try: hctx launch -- COMMAND
For one client's steps: hctx setup CLIENT"""


def row(client: Client, journal: Journal) -> dict[str, Any]:
    dialect, server_file = DIALECTS.get(client.id), client.setup.server_file()
    return {
        "id": client.id,
        "name": client.name,
        "edition": EDITIONS[client.china].lower(),
        "installed": is_installed(client),
        "command": client.recipe and client.recipe.programs[0],
        "hooks": dialect and ("shrink" if dialect.replaces else "record"),
        "mcp": server_file and str(server_file),
        "compression": client.setup.route,
        "checked": "run" if client.setup.was_run else "read",
        "set_up": journal.features(client.id),
    }


def rows(journal: Journal) -> list[dict[str, Any]]:
    return [row(client, journal) for client in sorted(CLIENTS, key=lambda client: (client.china, client.id))]


def table(found: list[dict[str, Any]]) -> Iterator[str]:
    layout = "{:<20}{:<11}{:<8}{:<5}{:<9}{}".format
    for edition in EDITIONS.values():
        yield layout(edition, "installed", "hooks", "MCP", "checked", "compression")
        for each in (each for each in found if each["edition"] == edition.lower()):
            state = "set up" if each["set_up"] else "yes" if each["installed"] else "-"
            route = f"{'launch: ' if each['command'] else ''}{each['compression']}"
            mcp = "yes" if each["mcp"] else "-"
            yield layout(f"  {each['id']}", state, each["hooks"] or "-", mcp, each["checked"], route)
        yield ""
    yield _NOTES
