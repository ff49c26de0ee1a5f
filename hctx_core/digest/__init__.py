"""A digest stands for one big output. It only quotes, and says how much it leaves out.

The same rules hold for any output. Failures come first, each with its block, then the verdict and the end.
Rare rows come before common ones, which are counted. A quoted row brings its headings. Budget that is left
over stays unused. `choosing.py` is the place to start reading.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["FULL_BUDGET", "Digest", "digest", "digest_lines", "lines_of", "shows_failure"]

if TYPE_CHECKING:
    from hctx_core.digest.making import FULL_BUDGET, Digest, digest, digest_lines, lines_of, shows_failure
else:

    def __getattr__(name: str) -> object:
        """The rules are slow to import, and some commands want only `terminal` or `excerpt`."""
        if name not in __all__:
            raise AttributeError(name)
        return getattr(import_module(f"{__name__}.making"), name)
