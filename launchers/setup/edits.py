"""Bringing one file to hold exactly the entries that are wanted: first in memory, then on disk."""

import hashlib
import re
import time
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path

from hctx_core import HctxError, home
from hctx_core.editing.document import Document, content_of, save
from hctx_core.editing.tree import MISSING, same
from hctx_core.masking import MASK, masked
from launchers.setup.changes import Append, Block, Default, Put, Whole, is_ours
from launchers.setup.journal import AppliedChange, FileRecord, Journal, backups_folder

# In a file of settings, whatever stands under such a name is secret, however it looks.
_SECRET_SETTING = re.compile(
    r"""(?i)((?:key|token|secret|password|authorization)["']?\s*[:=]\s*["']?)[^"'{\[]+"""
)


@dataclass(frozen=True)
class Edit:
    path: Path
    before: bytes | None  # None: there is no such file
    after: bytes | None
    record: FileRecord

    def diff(self) -> str:
        """Credentials are masked, since people paste this into bug reports."""
        old, new = (Document(self.path, side or b"").text.splitlines() for side in (self.before, self.after))
        lines = unified_diff(old, new, str(self.path), str(self.path), n=1, lineterm="")
        return "\n".join(masked(_SECRET_SETTING.sub(rf"\1{MASK}", line)) for line in lines)


def plan_edit(journal: Journal, path: Path, wanted: list[AppliedChange]) -> Edit:
    before = content_of(path)
    record = deepcopy(journal.files.get(str(path))) or FileRecord(created=_missing(path))
    if record.written != fingerprint(before):
        record.original = ""
    if not wanted and record.original and (original := content_of(Path(record.original))) is not None:
        return Edit(path, before, original, FileRecord())

    if not wanted and before is None:
        return Edit(path, None, None, FileRecord())

    document = Document(path, before or b"")
    unwanted = [entry for entry in record.entries if not any(map(entry.is_like, wanted))]
    for entry in reversed(unwanted):
        _undo(entry, document, record)
        record.entries.remove(entry)
    for entry in wanted:
        _do(entry, document, record)
    if not wanted and str(path) in record.created and _is_blank(document, unwanted):
        return Edit(path, before, None, record)
    return Edit(path, before, document.content() if document.text or before else before, record)


def _do(wanted: AppliedChange, document: Document, record: FileRecord) -> None:
    change, known = wanted.change, next(filter(wanted.is_like, record.entries), None)
    entry = known or deepcopy(wanted)
    if not change.holds(document):
        if isinstance(change, Put | Default | Append):
            gap, found = document.first_gap(change.route), document.get(change.route)
            if found in (MISSING, None):
                first = len(gap) + (document.get(gap) is None)  # the user's empty key stays
                last = len(change.route) + isinstance(change, Append)
                record.sections += [change.route[:length] for length in range(first, last)]
            elif isinstance(change, Put) and not is_ours(found):
                entry.replaced = [found]
        change.do(document)
        entry.came_first = isinstance(change, Default) and change.is_alone(document)
    elif isinstance(change, Default):
        return  # it is the user's, or recorded already
    if not known:
        record.entries.append(entry)


def _undo(entry: AppliedChange, document: Document, record: FileRecord) -> None:
    if isinstance(entry.change, Default) and entry.came_first and not entry.change.is_alone(document):
        return
    entry.change.undo(document)
    if isinstance(entry.change, Put) and entry.replaced and document.get(entry.change.route) is MISSING:
        document.set(entry.change.route, entry.replaced[0])
    for section in sorted(record.sections, key=len, reverse=True):
        if document.get(section) in ({}, [], None):
            document.remove(section)


def _is_blank(document: Document, undone: list[AppliedChange]) -> bool:
    if any(isinstance(entry.change, Block | Whole) for entry in undone):
        return not document.text.strip()
    has_comments = bool(set("#/") & set(document.text))
    return same(document.tree, None) and not has_comments


def _missing(path: Path) -> list[str]:
    return [str(place) for place in (path, *path.parents) if not (place.exists() or place.is_symlink())]


def write_edit(journal: Journal, edit: Edit) -> None:
    path, record = edit.path, edit.record
    if content_of(path) != edit.before:
        raise HctxError(f"{path} changed while it was being edited. Run this again.")
    is_first = str(path) not in journal.files
    if edit.before is not None and (is_first or edit.after != edit.before):
        backup = _back_up(path, edit.before)
        # A file that already has entries of ours, from a lost journal, is not the user's original.
        if is_first and b"hctx_" not in edit.before:
            record.original = str(backup)
    if edit.after is None and not record.entries:
        path.unlink(missing_ok=True)
        for folder in record.created[1:]:
            with suppress(OSError):  # the folder now holds other files
                Path(folder).rmdir()
    elif edit.after is not None and edit.after != edit.before:
        save(path, edit.after)
    record.written = fingerprint(edit.after)
    journal.files[str(path)] = record
    if not record.entries:
        del journal.files[str(path)]
    journal.save()


def _back_up(path: Path, content: bytes) -> Path:
    folder = f"{time.strftime('%Y-%m-%d-%H%M%S')}-{fingerprint(bytes(path) + content)[:8]}"
    home.write_private(backup := backups_folder() / folder / path.name, content)
    return backup


def fingerprint(content: bytes | None) -> str:
    return "" if content is None else hashlib.sha256(content).hexdigest()
