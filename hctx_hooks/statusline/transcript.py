"""What a transcript adds up to. It only grows, so each run goes on from where the last one stopped."""

import os
from contextlib import suppress
from io import BufferedReader

from hctx_core.calls.kinds import first_text
from hctx_core.hooks import files, notes
from hctx_hooks.json_fields import dumps, fields_of
from hctx_hooks.statusline.usage import CUMULATIVE, counts_of, number

_SAVE_EVERY = 8_000_000  # bytes; the client may end a first run that takes long
_EDGE = 512  # bytes at each end of what was read, by which a rewritten file shows
_OPEN_REPLIES = 16  # whose rows may be mixed, as sub-agents run side by side


class Tally:
    def __init__(self) -> None:
        self.offset, self.edges = 0, ""
        self.total = self.compactions = 0
        self.cumulative: int | None = None  # where the transcript states one
        self.context: int | None = None  # of the last request
        self.previous = ""
        self.counted: dict[str, int] = {}  # tokens, by the id of each of the latest replies

    def add(self, line: bytes, cwd: str) -> None:
        if b"_tokens" not in line and b"compact_boundary" not in line:
            return
        row = fields_of(line.decode(errors="replace"))
        if "compact_boundary" in (row.get("subtype"), row.get("type")):
            self.compactions += 1
            if not row.get("isSidechain"):
                left = number(row.get("compactMetadata"), "postTokens")
                self.context = None if left is None else int(left)
        if (stated := number(row, *CUMULATIVE)) is not None:
            self.cumulative = int(stated)
        message = row.get("message")
        usage = (message.get("usage") if isinstance(message, dict) else None) or row.get("usage")
        if not any(counts := counts_of(usage)):
            return
        # A reply is written once for each of its blocks, and its output may grow from row to row.
        folder, reply = first_text(row, "cwd"), first_text(message, "id")
        this = ascii((reply, folder, first_text(message, "model") or first_text(row, "model"), counts))
        is_new, self.previous = this != self.previous, this
        if is_new and (not cwd or (folder and _plain(folder) == _plain(cwd))):
            self.total += sum(counts) - self.counted.pop(reply, 0)
            if reply:
                self.counted = dict([*self.counted.items(), (reply, sum(counts))][-_OPEN_REPLIES:])
            if not row.get("isSidechain"):
                self.context = sum(counts[:3])


def read_transcript(path: str, cwd: str) -> Tally | None:
    try:
        if not os.path.isfile(path := os.path.expanduser(path)):
            return None
        with open(path, "rb") as file:
            return _catch_up(file, cwd, notes.transcript_tally(path, cwd))
    except OSError:
        return None


def _catch_up(file: BufferedReader, cwd: str, note: notes.Note) -> Tally:
    tally = Tally()
    vars(tally).update(fields_of(note.read()))
    if tally.edges != _edges(file, tally.offset):
        tally = Tally()
    saved = file.seek(tally.offset)
    unfinished = b""
    while line := file.readline():
        if not line.endswith(b"\n"):
            unfinished = line
            break
        tally.add(line, cwd)
        tally.offset += len(line)
        if tally.offset - saved > _SAVE_EVERY:
            saved = _save(tally, file, note)
    if tally.offset > saved:
        _save(tally, file, note)
    tally.add(unfinished, cwd)  # it counts now if it is whole, and is read again next time
    return tally


def _save(tally: Tally, file: BufferedReader, note: notes.Note) -> int:
    tally.edges = _edges(file, tally.offset)
    with suppress(OSError):  # the next run is slow again, and as right
        note.write(dumps(vars(tally)))
    return file.seek(tally.offset)


def _edges(file: BufferedReader, end: int) -> str:
    size = min(end, _EDGE)
    file.seek(0)
    first = file.read(size)
    file.seek(end - size)
    return files.key_of(first, file.read(size))


def _plain(folder: str) -> str:
    return os.path.normcase(os.path.normpath(folder))
