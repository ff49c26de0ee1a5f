import pytest

from hctx_core.index.originals import Holder, store
from hctx_core.original import Original
from hctx_core.search import Scope, search
from hctx_core.text import to_bytes


@pytest.fixture
def keep():
    def stored(text, title="", project="p", label="sandbox/content", kind="text"):
        original = Original(to_bytes(text), kind, title)
        store([original], Holder(project, "s", label))
        return original.ref

    return stored


@pytest.fixture
def found():
    """The text of the lines of each hit."""

    def lines(query, limit=5, **scope):
        hits = search(query, Scope(("p",), **scope), limit)
        return ["\n".join(line.text for line in hit.lines) for hit in hits]

    return lines
