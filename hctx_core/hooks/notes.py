"""Small files by which one hook tells the next, the MCP server or the proxy something, without the index."""

import os
import time
import zlib

SPOOL = "spool"  # events that wait for the index
SEEN = "seen"  # events that a hook has taken on, in case it is installed twice
COPIES = "copies"  # of failed commands' output, made by the client's shell
NOTES = "notes"
LAUNCH_VARIABLE = "HYPERCONTEXT_LAUNCH"

SAME_EVENT = 3  # seconds within which two hooks with the same input were run for one event
_KEPT = {SEEN: 60, COPIES: 60, NOTES: 30 * 86_400}  # seconds


def home_folder() -> str:
    if os.path.isabs(given := os.environ.get("HYPERCONTEXT_HOME", "")):
        return given
    from hctx_core import home  # slow to import, so a hook is told where its home is

    return str(home.home())


def folder(name: str) -> str:
    return os.path.join(home_folder(), "state", "hooks", name)


def key_of(*parts: object) -> str:
    content = ascii(parts).encode()
    return f"{zlib.crc32(content):08x}{zlib.crc32(content[::-1]):08x}"


def read(*about: object) -> str:
    try:
        with open(os.path.join(folder(NOTES), key_of(*about)), "rb") as file:
            return file.read().decode(errors="surrogatepass")
    except (OSError, ValueError):
        return ""


def write(text: str, *about: object) -> None:
    put(NOTES, key_of(*about), text)


def take(*about: object) -> str:
    """Read and remove. Of two processes that try at once, one gets the text."""
    text = read(*about)
    return text if text and discard(os.path.join(folder(NOTES), key_of(*about))) else ""


def put(area: str, name: str, text: str) -> None:
    """No reader sees half of it. A draft's name starts with a dot."""
    draft = os.path.join(folder(area), f".{name}.{os.getpid()}")
    try:
        with open(_create(draft, os.O_TRUNC), "wb") as file:
            file.write(text.encode(errors="surrogatepass"))
        os.replace(draft, os.path.join(folder(area), name))
    except OSError:
        discard(draft)
        raise


def is_first(*event: object) -> bool:
    """Whether no other hook has just taken on this event."""
    path = os.path.join(folder(SEEN), key_of(*event))
    try:
        os.close(_create(path, os.O_EXCL))
    except FileExistsError:
        if abs(time.time() - os.stat(path).st_mtime) < SAME_EVENT:
            return False
        os.utime(path)
    return True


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
    for area, seconds in _KEPT.items():
        for name in listed(area):
            path = os.path.join(folder(area), name)
            try:
                if os.stat(path).st_mtime < time.time() - seconds:
                    discard(path)
            except FileNotFoundError:
                continue


def about_call(client: str, arguments: object) -> tuple[object, ...]:
    """Names one call to a tool of ours alike for the hook that precedes it and the server that gets it."""
    given = arguments.items() if isinstance(arguments, dict) else ()
    return "call", client, sorted(item for item in given if isinstance(item[1], str | list))


def _create(path: str, flag: int) -> int:
    make_private(os.path.dirname(path))
    return os.open(path, os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0) | flag, 0o600)


def make_private(path: str) -> None:
    if not os.path.isdir(path) and path != os.path.dirname(path):
        make_private(os.path.dirname(path))
        os.makedirs(path, 0o700, exist_ok=True)
