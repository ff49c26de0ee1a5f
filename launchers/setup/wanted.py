"""What each feature of a client comes to, file by file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hctx_core.clients import Client
from hctx_core.config import Config
from hctx_core.editing.document import Document, content_of
from hctx_core.editing.tree import MISSING
from hctx_core.hooks.entries import HookFile, hook_files, status_line_settings
from hctx_core.proxy.record import RELAY, url_of
from launchers import editors
from launchers.setup.changes import Block, ByClient, Change, Put, Relay, Whole, changes_for, is_ours
from launchers.setup.journal import Feature
from launchers.setup.shims import shims
from launchers.setup.texts import rendered
from launchers.slots import filled_for


def wanted_changes(client: Client, feature: Feature, config: Config) -> Iterator[tuple[Path, Change]]:
    """Yields nothing if the client has no such feature."""
    setup = client.setup
    folder = setup.folder.path()
    match feature:
        case "server" if file := setup.server_file():
            yield from _merging(file, filled_for(client.id, setup.server))
            if setup.approvals:
                yield from _holding(folder / setup.approvals[0], setup.approvals[1])
        case "rules" if setup.rules:
            yield setup.folder.file(setup.rules), Block(rendered("rules.md"))
        case "base URL":
            for name, pattern in setup.base_urls:
                relay = Relay(pattern, relay_prefix(config), setup.direct_hosts)
                if relay.urls(opened(folder / name)):
                    yield folder / name, relay
        case "hooks":
            for path, content in _for_installed_editions(hook_files(client.id)):
                yield from _holding(path, content)
        case "status line" if setup.status_line:
            yield from _merging(folder / setup.status_line, status_line_settings(client.id))
        case "plugin" if setup.plugin:
            yield folder / setup.plugin.settings, ByClient()
        case "shim":
            yield from shims(client)
        case "editor" if setup.extension:
            route, wrapper = (setup.extension.setting,), str(editors.wrapper_of(client))
            for path in editors.settings_files(client):
                # The user's own wrapper may choose their account or provider.
                if opened(path).get(route) in (MISSING, None, "", wrapper):
                    yield path, Put(route, wrapper)


def _for_installed_editions(files: list[HookFile]) -> list[HookFile]:
    """Where the same hooks have several places, each is for one edition of the client."""
    if any(file.content != files[0].content for file in files):
        return files
    return [file for file in files if file.path.parent.is_dir()] or files[:1]


def _holding(path: Path, content: Any) -> Iterator[tuple[Path, Change]]:
    """A string is written as a whole file. Anything else is merged into the file's settings."""
    return iter([(path, Whole(content))]) if isinstance(content, str) else _merging(path, content)


def _merging(path: Path, settings: Any) -> Iterator[tuple[Path, Change]]:
    return ((path, change) for change in changes_for(settings))


def relay_prefix(config: Config) -> str:
    return url_of(config["compression.host"], config["compression.port"]) + RELAY


def opened(path: Path) -> Document:
    return Document(path, content_of(path) or b"")


def has_own_status_line(client: Client, config: Config) -> bool:
    lines = (opened(path).tree or {} for path, _ in wanted_changes(client, "status line", config))
    return any("statusLine" in found and not is_ours(found["statusLine"]) for found in lines)
