"""Keeping a tool's answer below a cap, beyond which a client would cut it silently."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice

from hctx_core import HctxError
from hctx_core.original import IMAGE_TYPES
from hctx_core.tools.recall import Media, Text

_MOST_LINES = 1990  # OpenCode cuts at 2,000, however short they are
_IMAGES_PER_PAGE = 4
_FOOTER_ROOM = 100


def fits(text: str, room: int) -> bool:
    return len(text) <= room and text.count("\n") <= _MOST_LINES


def page_of(
    pieces: Iterable[Text | Media], number: int, cap: int, call: dict[str, object], tool: str = "decompress"
) -> list[Text | Media]:
    """One page, and how to ask for the next. `call` holds the arguments that `tool` would need."""
    room = max(cap - _FOOTER_ROOM - len(json.dumps(call)), cap // 2)
    wanted = list(islice(_pages(map(_showable, pieces), room), number - 1, number + 1))
    if not wanted and number > 1:
        raise HctxError(f"There is no page {number}.")
    page: list[Text | Media] = wanted[0] if wanted else [Text("[Empty]")]
    if len(wanted) > 1:
        next_call = json.dumps(call | {"page": number + 1}, ensure_ascii=False)
        page.append(Text(f"[Page {number}. For more, call {tool} {next_call}]"))
    return page


def _showable(piece: Text | Media) -> Text | Media:
    if isinstance(piece, Text) or piece.media_type in IMAGE_TYPES:
        return piece
    return Text(f"[{piece.media_type}, {len(piece.content)} bytes. `hctx decompress {piece.ref}` prints it.]")


def _pages(pieces: Iterable[Text | Media], room: int) -> Iterator[list[Text | Media]]:
    page: list[Text | Media] = []
    text, left = "", room
    for piece in pieces:
        if isinstance(piece, Media):
            page += [Text(text), piece] if text else [piece]
            text, left = "", left - len(text) - room // _IMAGES_PER_PAGE
            if left < room // _IMAGES_PER_PAGE:
                yield page
                page, left = [], room
            continue
        text += piece.text
        while not fits(text, left):
            cut = _end_of_page(text, left)
            yield [*page, Text(text[:cut])]
            page, text, left = [], text[cut:], room
    if text or page:
        yield [*page, Text(text)] if text else page


def _end_of_page(text: str, room: int) -> int:
    *lines, beyond = text[:room].split("\n", _MOST_LINES)
    if len(lines) == _MOST_LINES:
        return min(room, len(text)) - len(beyond)
    return text.rfind("\n", room // 2, room) + 1 or room
