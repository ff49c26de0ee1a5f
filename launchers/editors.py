"""Making a client's extension, in VS Code and its forks, start that client through `hctx launch`."""

import sys
from collections.abc import Iterator
from pathlib import Path

from hctx_core import home
from hctx_core.clients import Client
from hctx_core.clients.setup import Folder

_APPLICATIONS = Folder("~/.config", macos="~/Library/Application Support")
# For each editor: the folder of its extensions, and the name of its settings folder.
_EDITORS = {
    ".vscode": "Code",
    ".vscode-insiders": "Code - Insiders",
    ".vscode-oss": "VSCodium",
    ".cursor": "Cursor",
    ".windsurf": "Windsurf",
}


def wrapper_of(client: Client) -> Path:
    return home.bin_folder() / f"{client.id}-editor.sh"


def settings_files(client: Client) -> Iterator[Path]:
    """One for each editor that has the extension. None on Windows, where it can start only an .exe."""
    if not (extension := client.setup.extension) or sys.platform == "win32":
        return
    applications = (
        _APPLICATIONS._replace(moved="$XDG_CONFIG_HOME") if sys.platform == "linux" else _APPLICATIONS
    )
    for name, application in _EDITORS.items():
        local, remote = Path.home() / name, Path.home() / f"{name}-server"
        if any(local.glob(f"extensions/{extension.id}-*")):
            yield applications.path() / application / "User" / "settings.json"
        if any(remote.glob(f"extensions/{extension.id}-*")):  # over SSH, or in WSL
            yield remote / "data" / "Machine" / "settings.json"
