"""Where hooks leave files for other processes. Opening the index would take a hook too long."""

import os
import time
import zlib

NOTES = "notes"  # see `notes`
SPOOL = "spool"  # events that wait for the index
SEEN = "seen"  # events that a hook has taken on, in case it is installed twice
COPIES = "copies"  # of failed commands' output, made by the client's shell

_KEPT = {SEEN: 60, COPIES: 60, NOTES: 30 * 86_400}  # seconds


def home_folder() -> str:
    if os.path.isabs(given := os.environ.get("HYPERCONTEXT_HOME", "")):
        return given
    from hctx_core import home  # slow to import, so a hook is told where its home is

    return str(home.home())


def folder(area: str) -> str:
    return os.path.join(home_folder(), "state", "hooks", area)


def key_of(*parts: object) -> str:
    content = ascii(parts).encode()
    return f"{zlib.crc32(content):08x}{zlib.crc32(content[::-1]):08x}"


def put(area: str, name: str, text: str) -> None:
    """No reader sees half of it. A draft's name starts with a dot."""
    draft = os.path.join(folder(area), f".{name}.{os.getpid()}")
    try:
        with open(create(draft, os.O_TRUNC), "wb") as file:
            file.write(text.encode(errors="surrogatepass"))
        os.replace(draft, os.path.join(folder(area), name))
    except OSError:
        discard(draft)
        raise


def listed(area: str) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder(area)) if name[0] != ".")
    except FileNotFoundError:
        return []


def discard(path: str) -> bool:
    try:
        os.unlink(path)
    except OSError:
        return False
    return True


def sweep() -> None:
    from contextlib import suppress  # slow to import, and no hook's start needs it

    for area, seconds in _KEPT.items():
        for name in listed(area):
            with suppress(FileNotFoundError):
                if os.stat(path := os.path.join(folder(area), name)).st_mtime < time.time() - seconds:
                    discard(path)


def create(path: str, flag: int) -> int:
    make_private(os.path.dirname(path))
    return os.open(path, os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0) | flag, 0o600)


def make_private(path: str) -> None:
    if not os.path.isdir(path) and path != os.path.dirname(path):
        make_private(os.path.dirname(path))
        os.makedirs(path, 0o700, exist_ok=True)
