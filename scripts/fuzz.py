"""Fuzzes one of our parsers with atheris (Linux and macOS), in a scratch home.

uv run --with atheris scripts/fuzz.py TARGET -max_total_time=60
"""

import os
import sys
import tempfile
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1]))

with atheris.instrument_imports(include=["hctx_addons", "hctx_cli", "hctx_core", "hctx_hooks"]):
    from tests.fuzzing import TARGETS

if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
    sys.exit(f"{__doc__}\nTargets: {', '.join(TARGETS)}")
with tempfile.TemporaryDirectory(prefix="hctx-fuzz-") as scratch:
    os.environ.update(HOME=scratch, HYPERCONTEXT_HOME=f"{scratch}/home")
    atheris.Setup([sys.argv[0], *sys.argv[2:]], TARGETS[sys.argv[1]])
    atheris.Fuzz()
