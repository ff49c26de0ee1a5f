"""A failure in words for the user."""

from pathlib import Path


def cause_of(error: Exception) -> str:
    """The system's message names no file when the working directory, such as a worktree, is gone."""
    if isinstance(error, FileNotFoundError) and not error.filename:
        try:
            Path.cwd()
        except FileNotFoundError:
            return "the current folder no longer exists"
    return str(error)
