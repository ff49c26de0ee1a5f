"""Our server, hooks and commands as a plugin, which the client's own command installs from disk."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

from hctx_core import SERVER_NAME, VERSION, HctxError, home
from hctx_core.clients import Client
from hctx_core.clients.setup import Plugin
from hctx_core.hooks.entries import hook_settings
from launchers.installed import program_of
from launchers.setup.programs import run
from launchers.setup.texts import rendered
from launchers.slots import filled_for

_ID = f"{SERVER_NAME}@{SERVER_NAME}"
_ABOUT = {"name": SERVER_NAME, "description": "Keeps big output out of the context, and opens it again."}
_AUTHOR = {"name": "HyperContext"}
# Each with its description, and what it asks of the model.
_COMMANDS = {
    "ctx-doctor": ("Check the HyperContext installation", "Call ctx_doctor. Show each fault with its fix."),
    "ctx-stats": ("Show what HyperContext kept out of the context", "Call ctx_stats and show its answer."),
    "ctx-purge": (
        "Delete the output that HyperContext stored",
        "Ask the user whether to delete this session's stored output or the whole project's, and say that it "
        "cannot be undone. Only once they have answered, call ctx_purge with that scope.",
    ),
    "ctx-upgrade": (
        "Show how to upgrade HyperContext",
        "Call ctx_upgrade and show its answer. Do not run the command that it names unless the user asks.",
    ),
}


def marketplace_of(client: Client) -> Path:
    return home.state_folder() / "clients" / client.id / "marketplace"


def plugin_files(client: Client, plugin: Plugin) -> dict[Path, bytes]:
    marketplace = marketplace_of(client)
    folder = marketplace / SERVER_NAME
    listing = _ABOUT | {"owner": _AUTHOR, "plugins": [_ABOUT | {"source": f"./{SERVER_NAME}"}]}
    settings = {
        marketplace / (plugin.marketplace_folder or plugin.manifest_folder) / "marketplace.json": listing,
        folder / plugin.manifest_folder / "plugin.json": _ABOUT | {"version": VERSION, "author": _AUTHOR},
        folder / ".mcp.json": filled_for(client.id, plugin.server or client.setup.server),
        folder / "hooks" / "hooks.json": hook_settings(client.id),
    }
    texts = {path: json.dumps(content, indent=2) for path, content in settings.items()}
    for name, (description, request) in _COMMANDS.items():
        path = folder / (f"commands/{name}.md" if plugin.has_commands else f"skills/{name}/SKILL.md")
        texts[path] = rendered("command.md", name=name, description=description, request=request)
    return {path: text.encode() for path, text in texts.items()}


def is_current(client: Client, plugin: Plugin) -> bool:
    return all(
        path.is_file() and path.read_bytes() == text for path, text in plugin_files(client, plugin).items()
    )


def install_commands(client: Client, plugin: Plugin) -> list[list[str]]:
    marketplace = marketplace_of(client)
    validate = [["validate", str(marketplace / SERVER_NAME)]] if plugin.validates else []
    return _commands(client, [*validate, ["marketplace", "add", str(marketplace)], [plugin.add, _ID]])


def removal_commands(client: Client, plugin: Plugin) -> list[list[str]]:
    return _commands(client, [[plugin.remove, _ID], ["marketplace", "remove", SERVER_NAME]])


def _commands(client: Client, tails: list[list[str]]) -> list[list[str]]:
    if not (program := program_of(client)):
        raise HctxError(f"{client.name} is not on PATH, and its own command manages its plugins")
    return [[program, "plugin", *tail] for tail in tails]


def install(client: Client, plugin: Plugin) -> None:
    for path, content in plugin_files(client, plugin).items():
        home.write_private(path, content)
    for command in install_commands(client, plugin):
        run(command)


def remove(client: Client, plugin: Plugin) -> None:
    """Ignores failures, since the user may have removed the plugin already. The caller checks the result."""
    for command in removal_commands(client, plugin) if program_of(client) else ():
        with suppress(HctxError):
            run(command)
    shutil.rmtree(marketplace_of(client), ignore_errors=True)
