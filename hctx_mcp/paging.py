"""Keeping an answer below the client's output cap, beyond which the client would cut it silently."""

import base64
import json
from collections.abc import Iterable, Iterator
from itertools import islice

from mcp import types

from hctx_core import HctxError
from hctx_core.index import originals
from hctx_core.original import Original
from hctx_core.recall import Media, Text
from hctx_core.text import to_bytes
from hctx_mcp.tool import Content, text_content
from hctx_mcp.workspace import Workspace

_IMAGES_PER_PAGE = 4
_SHOWN_AS_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_FOOTER_ROOM = 100


def page_of(pieces: Iterable[Text | Media], number: int, cap: int, call: dict[str, object]) -> list[Content]:
    """One page, and how to ask for the next. `call` holds the arguments that `decompress` would need."""
    room = max(cap - _FOOTER_ROOM - len(json.dumps(call)), cap // 2)
    wanted = list(islice(_pages(pieces, room), number - 1, number + 1))
    if not wanted and number > 1:
        raise HctxError(f"There is no page {number}.")
    contents: list[Content] = (
        [_content(piece) for piece in wanted[0]] if wanted else [text_content("[Empty]")]
    )
    if len(wanted) > 1:
        next_call = json.dumps(call | {"page": number + 1}, ensure_ascii=False)
        contents.append(text_content(f"[Page {number}. For more, call decompress {next_call}]"))
    return contents


def fitted(text: str, workspace: Workspace) -> list[Content]:
    """Any tool's answer. One that is too long is stored, so that `decompress` can give the rest."""
    cap = workspace.output_cap
    if len(text) <= cap:
        return [text_content(text)]
    whole = Original(to_bytes(text))
    originals.store([whole], workspace.holder()._replace(label=originals.UNLISTED))
    return page_of([Text(text)], 1, cap, {"ref": whole.ref})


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
        while len(text) > left:
            cut = text.rfind("\n", left // 2, left) + 1 or left
            yield [*page, Text(text[:cut])]
            page, text, left = [], text[cut:], room
    if text or page:
        yield [*page, Text(text)] if text else page


def _content(piece: Text | Media) -> Content:
    if isinstance(piece, Text):
        return text_content(piece.text)
    if piece.media_type in _SHOWN_AS_IMAGES:
        return types.ImageContent(
            type="image", data=base64.b64encode(piece.content).decode(), mime_type=piece.media_type
        )
    return text_content(
        f"[{piece.media_type}, {len(piece.content)} bytes. `hctx decompress {piece.ref}` prints it.]"
    )
