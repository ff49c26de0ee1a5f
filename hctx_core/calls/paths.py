"""File paths as calls spell them, POSIX or Windows. They are only text here: no disk is asked."""

import posixpath
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

_ABSOLUTE = re.compile(r"(?:[A-Za-z]:)?[/\\]|~")
_DRIVE = re.compile(r"[A-Za-z]:(?=/)")


def is_absolute(path: str) -> bool:
    return bool(_ABSOLUTE.match(path))


def resolved(path: str, folder: str) -> str:
    """The path from that folder, normalised and with forward slashes. It stays relative if both are."""
    if not is_absolute(path):
        path = posixpath.join(folder, path)
    path = posixpath.normpath(path.replace("\\", "/"))
    return path[0].upper() + path[1:] if _DRIVE.match(path) else path


def may_cover(pattern: str, path: str) -> bool:
    """Whether a path, folder or glob may include that file. A relative one may start in any folder."""
    wanted, parts = _parts(pattern), _parts(path)
    if not wanted:
        return True
    if is_absolute(pattern) and is_absolute(path) and "~" not in (pattern[0], path[0]) and "*" not in pattern:
        return parts[: len(wanted)] == wanted
    if "**" in wanted:
        wanted = wanted[-1:]
    if not is_absolute(path) or path[0] == "~":
        # The pattern may name folders above the point where the path starts.
        ends = (wanted[-length:] for length in range(1, len(wanted) + 1))
        if any(_matches(parts[: len(end)], end) for end in ends):
            return True
    return any(_matches(parts[at : at + len(wanted)], wanted) for at in range(len(parts)))


def may_be_same(one: str, other: str) -> bool:
    """Whether two spellings may name one file."""
    short, long = sorted((_parts(one), _parts(other)), key=len)
    if is_absolute(one) and is_absolute(other) and "~" not in (one[0], other[0]):
        return short == long
    return bool(short) and long[-len(short) :] == short


def named_in(text: str, paths: Iterable[str]) -> list[str]:
    """The paths whose file name the text mentions, in either letter case."""
    text = text.lower()

    def is_named(path: str) -> bool:
        name = path.rpartition("/")[2].lower()
        return name in text and bool(
            re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)", text, re.ASCII)
        )

    return list(filter(is_named, paths))


def _parts(path: str) -> list[str]:
    """In lower case, since Windows and macOS take either."""
    return [part for part in re.split(r"[/\\:]", path.lower()) if part not in ("", ".", "..", "~")]


def _matches(parts: list[str], wanted: list[str]) -> bool:
    return len(parts) == len(wanted) and all(
        part == glob or fnmatchcase(part, re.sub(r"\{.*\}", "*", glob))
        for part, glob in zip(parts, wanted, strict=True)
    )
