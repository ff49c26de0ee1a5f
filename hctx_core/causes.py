"""A failure in words for the user."""

from pathlib import Path


def cause_of(error: Exception) -> str:
    """When the working directory has been deleted, as a worktree may be, the system's message names no file."""
    if isinstance(error, FileNotFoundError) and not error.filename:
        try:
            Path.cwd()
        except FileNotFoundError:
            return "the current folder no longer exists"
    return str(error)
