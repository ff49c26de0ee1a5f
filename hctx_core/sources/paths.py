"""Storing the file or the folder that someone names."""

from collections import Counter
from itertools import islice
from pathlib import Path

from hctx_core import HctxError
from hctx_core.index.originals import Holder
from hctx_core.sources.files import LARGEST_FILE, Permission, Stored, UnfitFile, store_file
from hctx_core.sources.folders import DEFAULT_FILES, Selection, Walk

LARGEST_FILE_IN_FOLDER = 5_000_000  # a bigger one is seldom meant; it can be named by itself


def store_path(
    path: Path,
    holder: Holder,
    permit: Permission,
    selection: Selection | None = None,
    max_files: int = DEFAULT_FILES,
) -> Stored:
    """A file, or the files of a folder. Each is named by the holder's source and its place below."""
    permit(path)
    if not path.exists():
        raise HctxError(f"{path} does not exist.")
    stored = Stored()
    if not path.is_dir():
        store_file(path, holder, LARGEST_FILE, stored)
        return stored
    walk = Walk(path, selection or Selection())
    files = iter(walk)
    for file in islice(files, max_files):
        source = f"{holder.source.rstrip('/')}/{file.relative_to(path).as_posix()}".removeprefix("./")
        try:
            permit(file)
            store_file(file, holder._replace(source=source), LARGEST_FILE_IN_FOLDER, stored)
        except UnfitFile as error:
            stored.left_out[error.reason] += 1
        except HctxError:
            stored.left_out["denied by the client's rules"] += 1
        except OSError:
            stored.left_out["unreadable"] += 1
    stored.stopped_early = next(files, None) is not None
    stored.left_out += Counter({"too deep (folders)": walk.too_deep, "unreadable (folders)": walk.unreadable})
    stored.left_out += Counter({"with credentials": walk.secret})
    return stored
