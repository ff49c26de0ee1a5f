from hctx_addons.engine import Engine
from hctx_addons.upkeep import Upkeep
from hctx_core.config import load_config
from hctx_core.index import originals
from hctx_core.index.originals import Holder
from hctx_core.original import Original
from hctx_core.search import indexing, pending_bytes
from tests.hctx_addons.test_side_by_side import wait_until


def store(text):
    originals.store([Original(text)], Holder("/shop", "one", "sandbox/content"))


def test_what_is_stored_during_indexing_is_indexed_without_another_request(monkeypatch):
    write, late = indexing._write, [b"the tax was rounded twice"]

    def store_meanwhile(*arguments):
        if late:
            store(late.pop())
        write(*arguments)

    monkeypatch.setattr(indexing, "_write", store_meanwhile)
    store(b"the cart was empty")
    upkeep = Upkeep(load_config, Engine())
    upkeep.running()
    try:
        wait_until(lambda: not pending_bytes())
    finally:
        upkeep.done()
    assert not late
