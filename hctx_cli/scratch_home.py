"""A home that is thrown away, for commands that run the real fold and must leave the user's index alone."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from hctx_core import home
from hctx_core.index.database import close_index


@contextmanager
def scratch_home() -> Iterator[None]:
    """It is the home of this process, and of any that it starts meanwhile."""
    own_home = str(home.home())
    with tempfile.TemporaryDirectory(prefix="hctx-scratch-") as scratch:
        os.environ["HYPERCONTEXT_HOME"] = scratch
        try:
            yield
        finally:
            close_index()
            os.environ["HYPERCONTEXT_HOME"] = own_home
