"""Cutting a text into chunks: the units that are ranked."""

import re
from collections.abc import Iterable, Iterator
from itertools import batched, chain, pairwise
from typing import NamedTuple

from hctx_core.index.episodes import turns_in
from hctx_core.original import Child
from hctx_core.search.outlines import SEPARATOR, Mark, Outline, outline_for

CHUNK_BYTES = 1600
WHOLE_BLOCK_BYTES = 8000  # a fenced code block up to this size is never cut

_HEADING_OR_FENCE = re.compile(rb"(?: *+\d++(?:\t|\xe2\x86\x92))?(?:#{1,6} |```\w)")
_COLONS = (b":", "：".encode())
_CUTS = (b"\n\n", b"\n\r\n", b"\n", "。".encode(), b". ", b"},", b",", b" ")


class Chunk(NamedTuple):
    start: int
    line: int
    heading: str
    is_code: bool
    text: bytes

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def leads_on(line: bytes) -> bool:
    """Whether it says nothing without the next: a heading, a code block's start, or a colon at its end."""
    return line.rstrip().rstrip(b"*").endswith(_COLONS) or bool(_HEADING_OR_FENCE.match(line))


def chunks(pieces: Iterable[bytes], title: str) -> Iterator[Chunk]:
    """`pieces` is the text in consecutive parts of any size, so that a huge one need not be in memory.

    Every byte is in exactly one chunk.
    """
    outline: Outline | None = None
    position, line = 0, 1
    current = Mark(0, "")
    for piece in _ending_at_cuts(pieces):
        if outline is None:
            outline = outline_for(title, piece)
            current = Mark(0, "", outline.is_code)
        marks = [current._replace(offset=0), *outline.marks(piece)]
        current = marks[-1]
        for mark, end in _packed(piece, _spans(piece, marks), outline.smallest_section):
            text = piece[mark.offset : end]
            yield Chunk(position + mark.offset, line, mark.heading, mark.is_code, text)
            line += text.count(b"\n")
        position += len(piece)


def episode_chunks(episode: bytes, children: list[Child]) -> Iterator[Chunk]:
    """Each speaker's words apart. Digests are left out, since their texts are indexed whole."""
    for turn in turns_in(episode):
        digests = [(child.start, child.end) for child in children if turn.start <= child.start < turn.end]
        bounds = [turn.start, *chain.from_iterable(digests), turn.end]
        for start, end in batched(bounds, 2):
            if not episode[start:end].strip():
                continue
            line = episode.count(b"\n", 0, start)
            for chunk in chunks([episode[start:end]], "" if turn.call else "words.md"):
                # A short output is often known only by its command.
                heading = f"{turn.call[-200:]} {turn.detail}" if turn.role == "result" else chunk.heading
                yield chunk._replace(start=start + chunk.start, line=line + chunk.line, heading=heading)


def cut_before(text: bytes, start: int, limit: int) -> int:
    """The most natural end for a part that begins at `start` and may reach to `limit`."""
    for cut in _CUTS:
        if (found := text.rfind(cut, (start + limit) // 2, limit)) >= 0:
            return found + len(cut)
    if (found := text.rfind(b"\n", start, limit)) >= 0:
        return found + 1
    while limit > start + 1 and text[limit] & 0xC0 == 0x80:  # inside a character
        limit -= 1
    return limit


def _ending_at_cuts(pieces: Iterable[bytes]) -> Iterator[bytes]:
    held = b""
    for piece in pieces:
        if len(held) > 2 * WHOLE_BLOCK_BYTES:
            cut = cut_before(held, len(held) - 2 * WHOLE_BLOCK_BYTES, len(held) - 1)
            yield held[:cut]
            held = held[cut:]
        held += piece
    if held:
        yield held


def _spans(piece: bytes, marks: list[Mark]) -> Iterator[tuple[Mark, int]]:
    """From each mark to the next, in parts where that is too long."""
    for mark, following in pairwise([*marks, Mark(len(piece), "")]):
        is_block = mark.is_code and not mark.opens_section
        while following.offset - mark.offset > (WHOLE_BLOCK_BYTES if is_block else CHUNK_BYTES):
            cut = cut_before(piece, mark.offset, mark.offset + CHUNK_BYTES)
            yield mark, cut
            mark = mark._replace(offset=cut, opens_section=False)
        if following.offset > mark.offset:
            yield mark, following.offset


def _packed(
    piece: bytes, spans: Iterator[tuple[Mark, int]], smallest_section: int
) -> Iterator[tuple[Mark, int]]:
    """Joins the spans of one section while they fit. A short section, or a bare heading, joins the next."""
    first, end = next(spans)
    for mark, span_end in spans:
        size, last_line = end - first.offset, piece[first.offset : end].rstrip().rpartition(b"\n")[2]
        is_unfinished = size < smallest_section or (size < CHUNK_BYTES and leads_on(last_line))
        if not is_unfinished and (mark.opens_section or span_end - first.offset > CHUNK_BYTES):
            yield first, end
            first = mark
        else:
            heading = _heading_of_both(first.heading, mark.heading)
            first = first._replace(heading=heading, is_code=first.is_code or mark.is_code)
        end = span_end
    yield first, end


def _heading_of_both(first: str, second: str) -> str:
    name = second.rpartition(SEPARATOR)[2]
    if not first or second.startswith(first + SEPARATOR):
        return second
    if not second or first.startswith(second + SEPARATOR):  # a section has ended
        return second
    return first if first.endswith(name) else f"{first}, {name}"
