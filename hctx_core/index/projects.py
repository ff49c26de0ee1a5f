"""The names that one project's data is kept under. A folder may have moved, or have been a worktree."""

import os
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from hctx_core import home
from hctx_core.index.database import database, open_index

# For conversations that another account of this machine relays. No folder's project has this name.
OTHER_ACCOUNT = "(another account)"

_LOOK_EVERY = 600  # seconds
_NOTE = "INSERT OR IGNORE INTO folder VALUES (?, ?)"
_WITH_FINGERPRINT = "SELECT project FROM folder WHERE fingerprint = ?"
# Every project name. It skips along the index from each name to the next; DISTINCT would read every holding.
_STORED = """WITH RECURSIVE stored(name) AS (
        SELECT '' UNION SELECT (SELECT min(project) FROM holding WHERE project > name) FROM stored)
    SELECT name FROM stored WHERE name != '' UNION SELECT project FROM folder"""


def named(folder: str) -> str:
    """The project that the user means. A folder that is gone is never taken for the repository around it."""
    path = Path(folder).resolve()
    if path.exists():
        return home.project_of(path)
    return folder if folder == OTHER_ACCOUNT else home.stored_name(path)


def names_of(project: str) -> tuple[str, ...]:
    """Its present name, then its names before a move, and those of its worktrees."""
    if not _is_folder(project):
        return (project,)
    open_index()
    others = [name for name in _stored_folders() if name != project]
    moved = []
    if gone := {name for name in others if not _is_there(name)}:  # one that still exists is at most a copy
        alike = database.execute_sql(_WITH_FINGERPRINT, (_fingerprint(project),)).fetchall()
        moved = [name for (name,) in alike if name in gone]
    worktrees = [name for name in others if _is_worktree_of(name, project)]
    return tuple(dict.fromkeys([project, *moved, *worktrees]))


def note(project: str) -> None:
    """Stores its folder's fingerprint, so that the project is recognised after a move."""
    if fingerprint := _recent_fingerprint(project, int(time.time() // _LOOK_EVERY)):
        database.execute_sql(_NOTE, (project, fingerprint))


def note_all() -> None:
    open_index()
    for project in _stored_folders():
        note(project)


def vanished() -> list[str]:
    """The projects whose folders are no longer where they were."""
    open_index()
    return [name for name in _stored_folders() if not _is_there(name)]


def unknown() -> list[str]:
    """Names of no project here: the empty one, and folders we never saw, such as a container's."""
    open_index()
    seen = {name for (name,) in database.execute_sql("SELECT project FROM folder")}
    return ["", *(name for name in vanished() if name not in seen)]


@lru_cache(maxsize=1024)  # each search asks for every project, and pathlib is slow
def _is_folder(project: str) -> bool:
    return Path(project).is_absolute()


def _is_there(project: str) -> bool:
    return os.path.lexists(home.folder_of(project))


def _stored_folders() -> list[str]:
    return [name for (name,) in database.execute_sql(_STORED).fetchall() if _is_folder(name)]


def _is_worktree_of(name: str, project: str) -> bool:
    """0.2.0 stored each worktree as a project. A removed one is recognised by "worktree" in its path."""
    with suppress(OSError, ValueError):
        was_one = "worktree" in name.removeprefix(project) and not _is_there(name)
        is_one = os.path.isfile(f"{name}/.git")  # noqa: PTH113 (quicker)
        return (was_one or is_one) and home.project_of(name) == project
    return False


@lru_cache(maxsize=256)
def _recent_fingerprint(project: str, _period: int) -> str:
    return _fingerprint(project) if _is_folder(project) else ""


def _fingerprint(project: str) -> str:
    """What a move leaves unchanged: the name and time of the folder's oldest entry, and the folder's inode.

    The inode alone would not do, since it is soon reused. A repository needs none: the oldest file in its
    `.git` never changes, so it is recognised on another disk too.
    """
    folder = home.folder_of(project)
    git = folder / ".git"
    with suppress(OSError, ValueError):
        place, inode = (git, 0) if git.is_dir() else (folder, folder.stat().st_ino)
        with os.scandir(place) as entries:
            times = [(entry.stat(follow_symlinks=False).st_mtime_ns, entry.name) for entry in entries]
        return ascii((inode, min(times, default=place.stat().st_mtime_ns)))
    return ""
