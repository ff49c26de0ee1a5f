"""An episode's page, taken apart again into who said what."""

import base64
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, cast

from hctx_core import HctxError
from hctx_core.index import originals
from hctx_core.index.episodes import HEADING
from hctx_core.original import Kind, Original
from hctx_core.text import from_bytes

type Loader = Callable[[str], Original]


class Piece(NamedTuple):
    """With a `ref`, the text is only a digest of that original."""

    text: str
    ref: str = ""
    line: int = 0  # of the page, at which it starts


class Utterance(NamedTuple):
    step: int  # 0 is the opening
    role: str  # user, assistant, client, call or result
    detail: str  # a call's tool, or a word such as "thinking" or "failed"
    pieces: list[Piece]


def stored(ref: str) -> Original:
    if not (row := originals.find(ref)):
        raise HctxError(f"{ref} is no longer stored")
    children = tuple(originals.children(row.id))
    return Original(originals.read(row.id), cast(Kind, row.kind), row.title, row.media_type, children)


def _pieces_of(page: Original) -> Iterator[Piece]:
    content, done = _content(page), 0
    for child in page.children:
        if child.end:
            yield Piece(from_bytes(content[done : child.start]))
            yield Piece(from_bytes(content[child.start : child.end]), child.ref)
            done = child.end
    yield Piece(from_bytes(content[done:]))


def entries_of(episode: Original) -> list[Utterance]:
    entries: list[Utterance] = []
    step, line = 0, 1
    for piece in _pieces_of(episode):
        done = 0
        for heading in () if piece.ref else HEADING.finditer(piece.text):
            if entries:
                entries[-1].pieces.append(Piece(piece.text[done : heading.start()], line=line))
            line += piece.text.count("\n", done, heading.end())
            done = heading.end()
            if heading[1]:
                step = int(heading[1])
            else:
                entries.append(Utterance(step, heading[2], heading[3] or heading[4] or "", []))
        if entries:
            entries[-1].pieces.append(piece._replace(text=piece.text[done:], line=line))
        line += piece.text.count("\n", done)
    return entries


def entries_under(ref: str, load: Loader = stored) -> Iterator[Utterance]:
    """Of an episode, or of all the episodes under a chapter."""
    page = load(ref)
    if page.kind == "episode":
        yield from entries_of(page)
        return
    for child in page.children:
        if child.end:
            yield from entries_under(child.ref, load)


def whole(entries: Iterable[Utterance], load: Loader = stored) -> Iterator[dict[str, Any]]:
    """As plain data, with each original in place of its digest."""
    for step, role, detail, pieces in entries:
        text, attachments = "", []
        for piece in pieces:
            if not piece.ref:
                text += piece.text
            elif (original := load(piece.ref)).kind == "media":
                encoded = base64.b64encode(_content(original)).decode()
                attachments.append({"media_type": original.media_type, "base64": encoded})
            else:
                text += from_bytes(_content(original))
        # The page ends the text, and each attachment, with a line break of its own.
        text = text[: max(0, len(text) - 1 - len(attachments))]
        yield {"step": step, "role": role, "detail": detail, "text": text, "attachments": attachments}


def _content(original: Original) -> bytes:
    return b"".join(original.blocks())
