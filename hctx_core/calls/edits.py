"""The changes to files that a call asks for."""

import re
from typing import Any, NamedTuple

from hctx_core.calls.shell_effects import Change

_OLD_KEYS = ("old_string", "oldString", "oldText", "old_str", "old_text", "original_text")
_NEW_KEYS = ("new_string", "newString", "newText", "new_str", "new_text")
_WHOLE_KEYS = ("content", "file_text", "contents", "file_content")
_WRITER = re.compile(r"(?i)write|create|str_replace")
_SECTION = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n?", re.MULTILINE)
_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)(?:\n\*\*\* Move to: (.+))?", re.MULTILINE)


class Edit(NamedTuple):
    path: str
    old: str | None  # None replaces the whole file
    new: str
    everywhere: bool = False
    by_lines: bool = False  # `old` and `new` are whole lines


def edits_in_arguments(tool: str, path: str, arguments: dict[str, Any]) -> list[Edit]:
    listed = arguments.get("edits") or arguments.get("replacements")
    edits = []
    for change in listed if isinstance(listed, list) else [arguments]:
        old, new = _text(change, _OLD_KEYS), _text(change, _NEW_KEYS)
        if old is not None and new is not None:
            everywhere = bool(
                change.get("replace_all") or change.get("replaceAll") or change.get("allow_multiple")
            )
            edits.append(Edit(path, old or None, new, everywhere))
    whole = _text(arguments, _WHOLE_KEYS)
    return [Edit(path, None, whole)] if whole is not None and _WRITER.search(tool) else edits


def _text(change: Any, keys: tuple[str, ...]) -> str | None:
    values = map(change.get, keys) if isinstance(change, dict) else ()
    return next((value for value in values if isinstance(value, str)), None)


def edits_in_patch(patch: str) -> list[Edit]:
    """Codex's `apply_patch` format."""
    edits = []
    _, *sections = _SECTION.split(patch)
    for action, path, body in zip(sections[::3], map(str.strip, sections[1::3]), sections[2::3], strict=True):
        body = body.partition("*** End Patch")[0]
        if action != "Update":
            edits.append(Edit(path, None, _side(body, "+")))
            continue
        hunks = filter(str.strip, re.split(r"^(?:@@|\*\*\* ).*\n?", body, flags=re.MULTILINE))
        edits += [Edit(path, _side(hunk, " -"), _side(hunk, " +"), by_lines=True) for hunk in hunks]
    return edits


def changes_in_patch(patch: str) -> list[Change]:
    changes = []
    for action, path, target in _FILE.findall(patch):
        if target:
            changes += [Change(path.strip(), "moved"), Change(target.strip())]
        else:
            changes.append(Change(path.strip(), "deleted" if action == "Delete" else "changed"))
    return changes


def _side(hunk: str, marks: str) -> str:
    """The text before the change with the marks " -", and the text after it with " +"."""
    return "\n".join(line[1:] for line in hunk.removesuffix("\n").split("\n") if line[:1] in marks)
