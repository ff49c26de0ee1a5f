"""Who may see the dashboard.

`hctx dashboard` shows the proxy's token, which only this user can read, and gets a link that works once. The
link sets a cookie for a random path only, since a browser sends a host's cookies to all of its ports.

While the proxy is down, another account could take its port and collect that cookie from an open tab. So a
cookie is saved across restarts only if this account's browser got it, and then works only for this account.
"""

import hashlib
import secrets
import threading
import time
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import msgspec

from hctx_core import home
from hctx_core.proxy.record import DASHBOARD

LINK_SECONDS = 300
SIGNED_IN_SECONDS = 90 * 86_400
_MOST_KEPT = 100  # links, and browsers


class _Saved(msgspec.Struct):
    name: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{16}$")]  # of the random path
    browsers: dict[str, float]  # when each is signed out, by its cookie's hash


@dataclass
class _Link:
    expires: float
    used_by: str = ""  # the hash of the cookie that it gave


class Access:
    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}  # by the ticket's hash
        self._guests: set[str] = set()  # browsers whose account we cannot see, as through WSL or a container
        self._lock = threading.Lock()

    def new_link(self) -> str:
        ticket = secrets.token_urlsafe(24)
        with self._lock:
            _save(saved := _load())
            self._links[_hash(ticket)] = _Link(time.monotonic() + LINK_SECONDS)
            self._links = dict(list(self._links.items())[-_MOST_KEPT:])
        return f"{_folder(saved)}?ticket={ticket}"

    def admits(self, folder: str, cookies: Collection[str], is_the_users: bool) -> bool:
        saved = _load()
        known = self._guests.union(saved.browsers if is_the_users else ())
        return folder == _folder(saved) and not known.isdisjoint(map(_hash, cookies))

    def enter(self, folder: str, ticket: str, cookies: Collection[str], is_the_users: bool) -> str | None:
        """A new cookie, for a ticket that is good."""
        with self._lock:
            saved, link = _load(), self._links.get(_hash(ticket))
            if not link or folder != _folder(saved) or link.used_by in map(_hash, cookies):
                return None
            if link.used_by:
                # A second browser has this ticket. One of the two may have read it from the other's command
                # line, and we cannot tell which, so the first is signed out too.
                self._guests.discard(link.used_by)
                saved.browsers.pop(link.used_by, None)
                _save(saved)
                return None
            if time.monotonic() > link.expires:
                return None
            cookie = secrets.token_urlsafe(24)
            link.used_by = _hash(cookie)
            if is_the_users:
                saved.browsers[link.used_by] = time.time() + SIGNED_IN_SECONDS
                _save(saved)
            else:
                self._guests.add(link.used_by)
            return cookie


def _file() -> Path:
    return home.state_folder() / "dashboard.json"


def _load() -> _Saved:
    """Read each time, so that deleting the file signs every browser out."""
    try:
        saved = msgspec.json.decode(_file().read_bytes(), type=_Saved)
    except (OSError, msgspec.DecodeError):
        return _Saved(secrets.token_hex(8), {})
    valid = [(cookie, until) for cookie, until in saved.browsers.items() if until > time.time()]
    return _Saved(saved.name, dict(valid[-_MOST_KEPT:]))


def _save(saved: _Saved) -> None:
    home.write_private(_file(), msgspec.json.encode(saved))


def _folder(saved: _Saved) -> str:
    return f"{DASHBOARD}{saved.name}/"


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
