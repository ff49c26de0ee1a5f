"""File paths as a history spells them, POSIX or Windows. They are only text here."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable

from hctx_addons.fold.step import Step

_ABSOLUTE = re.compile(r"(?:[A-Za-z]:)?[/\\]")
_FOLDER_END = re.compile(r"[/\\]")


def main_folder(steps: Iterable[Step]) -> str:
    """The deepest folder under which most of the work took place, with its closing slash; or nothing."""
    places: list[str] = []
    for exchange in (exchange for step in steps for exchange in step.exchanges):
        separator = "\\" if "\\" in exchange.folder else "/"
        named = {
            exchange.path,
            exchange.folder and exchange.folder + separator,
            *(e.path for e in exchange.edits),
        }
        places += filter(_ABSOLUTE.match, named)
    folders = Counter(place[: end.end()] for place in set(places) for end in _FOLDER_END.finditer(place))
    common = [folder for folder, count in folders.items() if count >= 0.75 * len(set(places))]
    root = max(common, key=len, default="")
    return root if len(root) > 8 and root.isprintable() and len(root) < 200 else ""


def shortened(text: str, root: str) -> str:
    if not root:
        return text
    text = text.replace(f"cd {root[:-1]} && ", "")
    return re.sub(rf"(?<![\w./\\]){re.escape(root)}(?=[\w.\[@])", "", text)


def resolved(path: str, folder: str, root: str) -> str:
    """One name for a file, however a call spelt it."""
    if not _ABSOLUTE.match(path):
        path = posixpath.join(folder, path)
    return posixpath.normpath(path.replace("\\", "/")).removeprefix(root.replace("\\", "/"))
