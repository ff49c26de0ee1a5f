"""Run once for each release: writes a small index of made-up data, which every later release must open.

.venv/bin/python scripts/keep_index.py
"""

import json
import os
import sys
import tempfile
import zipfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from hctx_core import VERSION, home, search
from hctx_core.index import ledger, originals, tool_use
from hctx_core.index.database import database
from hctx_core.index.originals import Holder
from hctx_core.memory.journal import Journal
from hctx_core.original import Original
from tests.agent import ROOT
from tests.hctx_addons.bench import REF, Bench, restored

with tempfile.TemporaryDirectory() as scratch:
    os.environ["HYPERCONTEXT_HOME"] = scratch
    bench = Bench("anthropic-bound", seed=3)
    refs = sorted(set(REF.findall(bench.run_until_fold().text)))
    ledger.record(**bench.row | {"time": bench.now, "status": 200})
    bench.restart()
    originals.store(
        [Original("部署超时: the parcel queue stalled\n".encode())], Holder(ROOT, "one", "sandbox/content")
    )
    Journal(Holder(ROOT, "one", "sandbox/session-event"), bench.now).note("prompt", "1", "Fix the cart.")
    tool_use.record(ROOT, "one", "ctx_execute", 5000, 200)
    search.catch_up()
    bench.agent.go_on(bench.client)
    expected = {
        "texts": {ref: restored(ref)[0] for ref in refs},
        "summaries": [summary.text for summary in bench.sent[-1].fold.summaries],
        "input tokens": bench.row["input"],
        "time": bench.now,
        "next request": bench.client.body(),
    }
    database.execute_sql("VACUUM")
    database.close()
    kept = Path(__file__).parents[1] / "tests" / "hctx_core" / "index" / "releases" / f"{VERSION}.zip"
    kept.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(kept, "w", zipfile.ZIP_LZMA) as archive:
        archive.write(home.index_file(), "index.sqlite")
        archive.writestr("expected.json", json.dumps(expected))
print(kept)
