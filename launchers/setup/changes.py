"""The kinds of change that we make to a file. Each can be undone, also after the user's own edits."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from hctx_core import SERVER_NAME
from hctx_core.clients.hosts import is_within
from hctx_core.editing import tree
from hctx_core.editing.document import Document
from hctx_core.editing.tree import MISSING
from hctx_core.hooks.commands import command_of, is_our_command
from hctx_core.proxy.record import RELAY
from launchers.client_settings import host_of


class _Setting(Struct, tag=True):
    route: tuple[str | int, ...]
    value: Any


class Put(_Setting):
    """A value of ours. The journal keeps what it replaced."""

    def holds(self, document: Document) -> bool:
        return all(document.get(route) == leaf for route, leaf in tree.leaves(self.value, self.route))

    def do(self, document: Document) -> None:
        document.set(self.route, self.value)

    def undo(self, document: Document) -> None:
        found = document.get(self.route)
        if found is not MISSING and (
            self.route[-1] == SERVER_NAME or _command(found) == _command(self.value)
        ):
            document.remove(self.route)


class Default(_Setting):
    """A plain value that our entries need beside them. The user's own choice stands."""

    def holds(self, document: Document) -> bool:
        parent = document.get(self.route[:-1])
        return self.route[-1] in parent if isinstance(parent, dict) else parent not in (MISSING, None)

    def do(self, document: Document) -> None:
        document.set(self.route, self.value)

    def undo(self, document: Document) -> None:
        if document.get(self.route) == self.value:
            document.remove(self.route)

    def is_alone(self, document: Document) -> bool:
        """Whether nothing else needs it. A `version` key must stay if the user added entries beside it."""
        return SERVER_NAME in str(self.route[-1]) or len(tree.leaves(document.get(self.route[:-1]))) == 1


class Append(_Setting):
    """An item in a list. It is known by its command, so the user may move it or give it a timeout."""

    def holds(self, document: Document) -> bool:
        return _command(self.value) in self._items(document).values()

    def do(self, document: Document) -> None:
        items = document.get(self.route)
        document.set((*self.route, len(items) if isinstance(items, list) else 0), self.value)

    def undo(self, document: Document) -> None:
        for route, command in reversed(self._items(document).items()):
            if command == _command(self.value):
                # The user may have put hooks of their own into our group.
                item = (*self.route, route[0])
                holder = (*self.route, *route[:-1])
                is_shared = isinstance(holder[-1], int) and len(document.get(holder[:-1])) > 1
                document.remove(holder if is_shared else item)

    def _items(self, document: Document) -> dict[tree.Route, str]:
        """An item that is a plain string, such as a tool's name, is matched by equality."""
        found = document.get(self.route)
        if isinstance(self.value, str) and isinstance(found, list):
            return {(position,): str(item) for position, item in enumerate(found)}
        return commands_in(found)


class Relay(Struct, tag=True):
    """The proxy's address in front of every base URL that the pattern matches."""

    pattern: tuple[str, ...]
    prefix: str
    direct_hosts: tuple[str, ...]

    def urls(self, document: Document) -> dict[tree.Route, str]:
        found = {route: document.get(route) for route in tree.matching(document.tree, self.pattern)}
        return {
            route: url
            for route, url in found.items()
            if host_of(url) and not is_within(host_of(url), self.direct_hosts)
        }

    def holds(self, document: Document) -> bool:
        return all(RELAY in url for url in self.urls(document).values())

    def do(self, document: Document) -> None:
        for route, url in self.urls(document).items():
            document.set(route, url if RELAY in url else self.prefix + url)

    def undo(self, document: Document) -> None:
        for route, url in self.urls(document).items():
            document.set(route, url.removeprefix(self.prefix))


class Block(Struct, tag=True):
    """Marked lines at the end of a file of prose, or of a script."""

    text: str
    marker: str = f"<!-- {SERVER_NAME}: {{}} -->"  # a comment in that file, around `begin` or `end`

    def holds(self, document: Document) -> bool:
        return self._pattern().search(document.text) is not None

    def do(self, document: Document) -> None:
        gap = "" if not document.text else "\n" if document.text.endswith("\n") else "\n\n"
        document.text += f"{gap}{self.marker.format('begin')}\n{self.text}{self.marker.format('end')}\n"

    def undo(self, document: Document) -> None:
        document.text = self._pattern().sub("", document.text)

    def _pattern(self) -> re.Pattern[str]:
        begin, end = (re.escape(self.marker.format(word)) for word in ("begin", "end"))
        return re.compile(rf"(?s)(?:(?<=\n)\n)?{begin}(?:(?!{begin}).)*?{end}\n?")


class Whole(Struct, tag=True):
    """A file of our own in the client's folder."""

    text: str

    def holds(self, document: Document) -> bool:
        return document.text == self.text

    def do(self, document: Document) -> None:
        document.text = self.text

    def undo(self, document: Document) -> None:
        document.text = ""


class ByClient(Struct, tag=True):
    """Stands for what the client's own command writes, so that the file is backed up and restored."""

    def holds(self, document: Document) -> bool:
        return any(SERVER_NAME in str(route) for route, _ in tree.leaves(document.tree))

    def do(self, document: Document) -> None:
        """The client's own command makes the change."""

    undo = do


type Change = Put | Default | Append | Relay | Block | Whole | ByClient


def changes_for(settings: Any, route: tree.Route = ()) -> Iterator[Change]:
    """The changes that merge these settings into a file."""
    if route and route[-1] in (SERVER_NAME, "statusLine"):
        yield Put(route, settings)
    elif isinstance(settings, dict):
        for name, inner in settings.items():
            yield from changes_for(inner, (*route, name))
    elif isinstance(settings, list):
        yield from (Append(route, item) for item in settings)
    else:
        yield Default(route, settings)


def commands_in(settings: Any) -> dict[tree.Route, str]:
    routes = (route for route, _ in tree.leaves(settings) if route[-1:] == ("command",))
    return {route: command_of(tree.at(settings, route[:-1])) for route in routes}


def is_ours(settings: Any) -> bool:
    """Also true for a value that an earlier installation wrote."""
    return any(leaf == "hctx_cli" or is_our_command(str(leaf)) for _, leaf in tree.leaves(settings))


def _command(settings: Any) -> str | None:
    return settings if isinstance(settings, str) else next(iter(commands_in(settings).values()), None)
