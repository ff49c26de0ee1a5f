"""Puts a handoff's briefing where the opening of a request has its mark."""

import json
from contextlib import suppress

from hctx_addons.engine import ModelRequest
from hctx_addons.engine.wire.body import NOT_UNDERSTOOD, load
from hctx_core import HctxError
from hctx_core.index import originals
from hctx_core.index.database import INDEX_ERRORS
from hctx_core.index.projects import OTHER_ACCOUNT
from hctx_core.proxy.handoff import MARK, TITLE, in_place_of_mark
from hctx_core.text import from_bytes


def with_briefing(request: ModelRequest) -> bytes | None:
    """None if it stays as it is. A request with no tools, such as one for a title, needs no briefing."""
    if request.caller.untouched or request.caller.project == OTHER_ACCOUNT:
        return None
    with suppress(HctxError, OSError, *INDEX_ERRORS, *NOT_UNDERSTOOD):
        for item in map(bytes, request.body.items if request.tools.names else ()):
            role, parts = request.wire.read(load(item))
            if role == "assistant":
                break
            said = "\n".join(part.text for part in parts if role == "user" and part.kind == "text")
            if (mark := MARK.search(said)) and (row := originals.find(mark[1])) and row.title == TITLE:
                text = in_place_of_mark(row.ref, from_bytes(originals.read(row.id)))
                escaped = json.dumps(text, ensure_ascii=False)[1:-1].encode()
                return request.content.replace(item, item.replace(mark[0].encode(), escaped, 1), 1)
    return None
