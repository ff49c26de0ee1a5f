"""Run by its path, as `python -EPS __main__.py HOME CLIENT EVENT` or `… HOME statusline`.

Python compiles this file anew each time, so it stays short.
"""

import os
import sys

sys.path.append(os.path.dirname(os.path.dirname(__file__)))

from hctx_hooks.main import main

main(sys.argv[1:])
