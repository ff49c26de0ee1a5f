"""Full-text search over every original that someone holds.

In: `chunks` cuts a text along its structure, `terms` makes the words to index, and `indexing` writes them.
Out: `query` reads a question, `candidates` finds chunks, `findings` reads them as the asker may see them,
`parts` cuts them into lines, `sightings` spots the question's terms, `passages` picks lines, `ranking` orders
them, `repeats` finds what is said twice, and `hits` joins these.
"""

from hctx_core.search.hits import Hit, describe_hits, search
from hctx_core.search.indexing import catch_up, compact, forget, pending_bytes
from hctx_core.search.scope import Scope

__all__ = ["Hit", "Scope", "catch_up", "compact", "describe_hits", "forget", "pending_bytes", "search"]
