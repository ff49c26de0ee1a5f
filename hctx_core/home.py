"""Where our files live. Folders are 0700 and files 0600: they hold the user's code."""

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path


def home() -> Path:
    return joined(os.path.expanduser(os.environ.get("HYPERCONTEXT_HOME") or "~/.hypercontext")).absolute()  # noqa: PTH111


@lru_cache(maxsize=32)
def joined(*parts: str | Path) -> Path:
    """For a path that every call asks for. pathlib is slow to make one, and to turn it into text."""
    return Path(*parts)


def config_file() -> Path:
    return home() / "config.json"


def index_file() -> Path:
    return joined(home(), "data", "index.sqlite")


def state_folder() -> Path:
    return home() / "state"


def log_file() -> Path:
    return state_folder() / "logs" / "proxy.log"


def bin_folder() -> Path:
    return home() / "bin"


def private_folder(path: Path) -> Path:
    """Create the folder and any missing parents, each for this user only."""
    if not path.is_dir():
        private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


def private_file(path: Path) -> Path:
    """Create the file if it is missing, so that whoever opens it next inherits its mode."""
    # Never open an existing file: closing it would drop this process's SQLite locks on it.
    if not path.exists():
        private_folder(path.parent)
        path.touch(mode=0o600)
    return path


def write_private(path: Path, content: bytes) -> None:
    """Replace the file in one step, so that no reader sees half of it. A symlink is followed."""
    target = path.resolve()
    draft = private_file(target.with_name(f".{target.name}.{os.urandom(4).hex()}"))
    try:
        draft.write_bytes(content)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def project_root(folder: str | Path) -> Path:
    """The root of a working directory's repository, or else the directory itself."""
    path = Path(folder).resolve()
    # A home folder under git (dotfiles) does not make everything below it one project.
    inside_home = (parent for parent in (path, *path.parents) if parent not in (Path.home(), parent.parent))
    return next((parent for parent in inside_home if (parent / ".git").exists()), path)


def git_folder(root: Path) -> Path:
    """The `.git` of the repository at this root. For a worktree, that of its main repository."""
    git = root / ".git"
    with suppress(OSError, ValueError):
        own = (root / os.fsdecode(git.read_bytes()).removeprefix("gitdir:").strip()).resolve()
        if own.parent.name == "worktrees" and own.is_dir():
            return own.parent.parent
    return git


def project_of(folder: str | Path) -> str:
    """The name under which a working directory's data is kept. `folder_of` turns it back into a path."""
    git = git_folder(project_root(folder))
    # A bare repository has no folder around it.
    return stored_name(git.parent if git.name in (".git", ".bare") else git)


@lru_cache(maxsize=1024)
def folder_of(project: str) -> Path:
    """The inverse of `stored_name`."""
    return Path(re.sub(r"\\u(dc[0-9a-f]{2})", lambda escape: chr(int(escape[1], 16)), project))


def stored_name(root: Path) -> str:
    # SQLite takes only Unicode. Escapes keep apart two folders that are named in another encoding.
    return os.path.normcase(root).encode(errors="backslashreplace").decode()
