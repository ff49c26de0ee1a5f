"""Why a request was not folded, or not folded further, in the words that `hctx status` shows."""

import logging

from hctx_core import HctxError
from hctx_core.index.database import INDEX_ERRORS, set_aside_if_damaged

logger = logging.getLogger(__name__)

SWITCHED_OFF = "compression.enabled is false"
PAUSED = "folding is paused (hctx resume)"
UNKNOWN_FORMAT = "the format is not one that we know"
HELD_BY_SERVER = "the provider holds the history"
NO_WAY_BACK = "the request has no decompress tool"
REFUSED = "the provider refused the folded request"
INDEX_FAILED = "the index could not be used"
OUR_FAULT = "a fault in hctx (see the log)"
FAULTS = (INDEX_FAILED, OUR_FAULT)


def for_fault(error: Exception) -> str:
    if isinstance(error, (*INDEX_ERRORS, HctxError)):
        set_aside_if_damaged(error)
        logger.error("The index could not be used: %s", error)
        return INDEX_FAILED
    logger.error("A request could not be folded", exc_info=error)
    return OUR_FAULT
