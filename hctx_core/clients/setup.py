"""What the catalogue says about a client's lasting settings, which `hctx setup` edits."""

import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

NOT_DOCUMENTED = "not documented"
EITHER_ROUTE = "base URL or interception"


class Folder(NamedTuple):
    """Where a client keeps its settings. A place that starts with `$VARIABLE` counts only if that is set."""

    usual: str
    moved: str = ""  # such as `$CODEX_HOME`; it wins over the others
    windows: str = ""
    macos: str = ""

    def path(self, platform: str = sys.platform) -> Path:
        for place in (self.moved, {"win32": self.windows, "darwin": self.macos}.get(platform, "")):
            first, _, rest = place.partition("/")
            start = os.environ.get(first[1:]) if first.startswith("$") else first
            if start:
                return Path(start, rest).expanduser().absolute()
        return Path(self.usual).expanduser()

    def file(self, name: str) -> Path:
        return Path(os.path.normpath(self.path() / name))


class Plugin(NamedTuple):
    """How the client's own `plugin` command installs from a marketplace folder on disk."""

    manifest_folder: str
    settings: str = "settings.json"  # where that command notes the plugin
    marketplace_folder: str = ""  # if not the manifest's
    add: str = "install"
    remove: str = "uninstall"
    validates: bool = True
    has_commands: bool = True  # its plugins can have slash commands; if not, ours has skills
    server: dict[str, Any] | None = None  # our MCP server, if a plugin's entry differs from the settings'


class Extension(NamedTuple):
    """The client's extension for VS Code and its forks."""

    id: str
    setting: str  # names a program that it starts in place of the client
    program: str = ""  # where it ships the client, unless it hands that program the path


class Setup(NamedTuple):
    """File names are relative to the folder. What is left empty is not documented, or does not exist."""

    folder: Folder
    server_files: tuple[str, ...] = ()  # the first that exists, or else the last
    server: dict[str, Any] | list[Any] | None = None  # our MCP server, as that file spells it
    server_folder: Folder | None = None  # if that file is elsewhere
    approvals: tuple[str, dict[str, Any] | str] | None = None  # a file, and what lets our reading tools run
    rules: str = ""  # its file of standing instructions, for a client that we have no hooks for
    base_urls: tuple[tuple[str, tuple[str, ...]], ...] = ()  # each a file and a key in it
    direct_hosts: tuple[str, ...] = ()  # whose base URLs must stay as they are
    plugin: Plugin | None = None
    extension: Extension | None = None
    status_line: str = ""  # the settings file in which a status line is configured
    desktop: bool = False  # it may have no program on PATH, so its folder shows that it is installed
    steps: tuple[str, ...] = ()  # what the user must do by hand; {relay} is the prefix of a base URL
    route: str = "interception"  # by which its requests reach the proxy
    was_run: bool = False  # our setup was tested with the real client

    def server_file(self) -> Path | None:
        files = [(self.server_folder or self.folder).file(name) for name in self.server_files]
        return next((file for file in files if file.exists()), files[-1] if files else None)
