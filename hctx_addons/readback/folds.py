"""The fold that a conversation was last sent under."""

from hctx_addons.fold.state import Fold, unpack
from hctx_addons.readback.entries import stored
from hctx_core.index import originals
from hctx_core.text import from_bytes


def stored_fold(ref: str | None) -> Fold | None:
    """None if there is none, or retention has removed it."""
    if not (ref and originals.find(ref)):
        return None
    return unpack(ref, lambda piece: from_bytes(b"".join(stored(piece).blocks())))
