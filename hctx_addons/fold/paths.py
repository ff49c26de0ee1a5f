"""File paths as a history spells them, POSIX or Windows. They are only text here."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable

from hctx_addons.fold.step import Step

_ABSOLUTE = re.compile(r"(?:[A-Za-z]:)?[/\\]")
_FOLDER_END = re.compile(r"[/\\]")


def main_folder(steps: Iterable[Step], so_far: str) -> str:
    """Where most commands ran or, failing that, what nearly all paths are under. With its closing slash."""
    exchanges = [exchange for step in steps for exchange in step.exchanges]
    folders = Counter(filter(_ABSOLUTE.match, (exchange.folder for exchange in exchanges)))
    named = {path for each in exchanges for path in (each.path, *(edit.path for edit in each.edits))}
    paths = list(filter(_ABSOLUTE.match, named))
    if so_far and sum(path.startswith(so_far) for path in paths) >= 0.92 * len(paths):
        return so_far
    parents = Counter(path[: end.end()] for path in paths for end in _FOLDER_END.finditer(path))
    root = max(
        (parent for parent, count in parents.items() if count >= 0.92 * len(paths)), key=len, default=""
    )
    for folder, count in folders.most_common(1):
        folder = folder.rstrip("/\\") + ("\\" if "\\" in folder else "/")
        if count > 2 and parents[folder] >= len(paths) / 2:
            root = folder
    return root if 8 < len(root) < 200 and root.isprintable() else ""


def shortened(text: str, root: str) -> str:
    if not root:
        return text
    text = text.replace(f"cd {root[:-1]} && ", "")
    if root not in text:
        return text
    return re.sub(rf"{re.escape(root)}(?<![\w./\\]{re.escape(root)})(?=[\w.\[@])", "", text)


def resolved(path: str, folder: str) -> str:
    """One name for a file, however a call spelt it."""
    if not _ABSOLUTE.match(path):
        path = posixpath.join(folder, path)
    return posixpath.normpath(path.replace("\\", "/"))
