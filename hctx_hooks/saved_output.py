"""Clients move a very big output into a file and show a preview of it, which seldom has the failure."""

import os
import re
import time

from hctx_core.text import decode_foreign
from hctx_hooks import errands, libraries
from hctx_hooks.event import Event

FIELDS = ("persistedOutputPath", "rawOutputPath", "persistedOutputSize")  # two paths, and a size

_NOTICE = re.compile(
    r"(?:<persisted-output>\nOutput too large \([^)\n]*\)\. Full output"  # CodeBuddy
    r"|\.\.\.output truncated\.\.\.\n\nFull output"  # OpenCode
    r"|Tool output was too large and has been truncated\.\nThe full output has been)"  # Qwen Code
    r" saved to: ([^\n]+)"
)
# A command could print such a notice too, to have us store a file that the agent may not read.
_CLIENTS_FILE = re.compile(r".*/(?:tool-results/[^/]+|tool-output/[^/]+|tmp/[^/]+/[^/]+\.output)")
_CLOSING_LINES = 3  # not compared: the last lines of a preview may be cut, or added by the client
_RECENT = 600  # seconds
_LARGEST = 20_000_000  # bytes


def whole_output(event: Event) -> str:
    """Empty unless the client has saved it, and the file reaches as far as the preview."""
    text = _text_at(path) if (path := _path_of(event)) else ""
    late_line = "".join(event.output.rstrip().split("\n")[-_CLOSING_LINES - 1 : -_CLOSING_LINES])
    return text if text and errands.shows_line(text, late_line) else ""


def _path_of(event: Event) -> str:
    """Empty if the client has saved nothing."""
    response = event.response if isinstance(event.response, dict) else {}
    if stated := next((response[field] for field in FIELDS[:2] if response.get(field)), None):
        return str(stated)
    return found[1] if (found := _NOTICE.match(event.output)) else ""


def _text_at(path: str) -> str:
    """Empty unless it is a file that a client has just written among its saved outputs."""
    path = os.path.realpath(path)
    if not _CLIENTS_FILE.fullmatch(path.replace(os.sep, "/")) or not os.path.isfile(path):
        return ""
    if os.path.getsize(path) > _LARGEST or time.time() - os.path.getmtime(path) > _RECENT:
        return ""
    with open(path, "rb") as file:
        content = file.read()
    if not content.isascii():
        libraries.load()  # its encoding may have to be detected
    return decode_foreign(content) or ""
