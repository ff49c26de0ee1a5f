"""What a reference opens to, cut to a size that a browser shows quickly."""

import base64
from typing import Any

from hctx_addons.dashboard.marking import words_of
from hctx_addons.engine import entries_of, stored
from hctx_core import HctxError
from hctx_core.digest.excerpt import clip
from hctx_core.index import originals
from hctx_core.index.episodes import turns_in
from hctx_core.index.tables import OriginalRow
from hctx_core.original import SCHEME
from hctx_core.text import to_bytes
from hctx_core.tools.recall import Text, recall

PAGE_LINES = 1000
_LINE_CHARACTERS = 20_000
_PAGE_CHARACTERS = 400_000
_LINES_BEFORE_MATCH = 50
_MOST_RAW_BYTES = 50_000_000
_GIST = 160  # characters


def opened(name: str, line: int, match: int, query: str) -> dict[str, Any]:
    """A long text is shown from this line on, or from shortly before the line that a search matched."""
    row = _find(name)
    ref = row.ref
    values = {"ref": ref, "kind": row.kind, "title": row.title, "size": row.size, "id": row.id}
    values |= {"match": match, "sought": query}
    if row.kind in ("episode", "chapter"):
        page = stored(ref)
        refs = [child.ref for child in page.children if child.end]
        rows = {child.ref: child for child in OriginalRow.select().where(OriginalRow.ref.in_(refs))}
        return values | {"children": {ref: rows[ref] for ref in refs}, "entries": entries_of(page)}
    if row.kind == "media":
        encoded = base64.b64encode(originals.read(row.id)).decode()
        return values | {"attachment": {"media_type": row.media_type, "base64": encoded}}
    first = max(1, match - _LINES_BEFORE_MATCH if match else line)
    return values | _lines(ref, first, match, query)


def raw(name: str) -> tuple[bytes, bool]:
    """What `hctx decompress --full` prints, and whether it is text."""
    row, content = _find(name), bytearray()
    if row.kind == "media":
        return originals.read(row.id), False
    for piece in recall(row.ref, project="", full=True):
        content += to_bytes(piece.text if isinstance(piece, Text) else f"[{piece.media_type} {piece.ref}]")
        if len(content) > _MOST_RAW_BYTES:
            raise HctxError("This is too large for a browser. hctx decompress --full prints it.")
    return bytes(content), True


def gist(ref: str) -> str:
    """A step in a line: its first words and its calls."""
    page = originals.read(_find(ref).id)
    turns = turns_in(page)
    said = (turn for turn in turns if turn.role in ("user", "assistant") and not turn.detail)
    words = [page[turn.start : turn.end].decode(errors="replace") for turn in said]
    calls = [turn.call for turn in turns if turn.role == "call"]
    return clip(" ".join(" · ".join([*(clip(each, _GIST // 2) for each in words), *calls]).split()), _GIST)


def _find(name: str) -> OriginalRow:
    if row := originals.find(SCHEME + name.removeprefix(SCHEME)):
        return row
    raise HctxError("This reference is not stored. It may have been purged, or have expired.")


def _lines(ref: str, first: int, match: int, query: str) -> dict[str, Any]:
    lines: list[tuple[int, str, int]] = []  # number, text, characters left out
    room = _PAGE_CHARACTERS
    for number, piece in enumerate(recall(ref, project="", lines=f"{first}-"), first):
        assert isinstance(piece, Text)
        if len(lines) == PAGE_LINES or (room < 0 and number > match):
            return {"lines": lines, "first": first, "next": number}
        text = piece.text.rstrip("\r\n")
        shown = _around(text, query) if number == match else text[:_LINE_CHARACTERS]
        lines.append((number, shown, max(0, len(text) - _LINE_CHARACTERS)))
        room -= len(lines[-1][1])
    return {"lines": lines, "first": first, "next": 0}


def _around(line: str, query: str) -> str:
    """Of a line that is too long to show, the part with the longest of the words sought."""
    words = words_of(query) if len(line) > _LINE_CHARACTERS else None
    found = max(words.finditer(line), key=lambda each: len(each[0]), default=None) if words else None
    start = max(0, found.start() - _LINE_CHARACTERS // 2) if found else 0
    return ("…" if start else "") + line[start : start + _LINE_CHARACTERS]
