"""How often one search's answer holds the needed line.

The queries in retrieval_set.tsv are model-labelled. Those marked `tuning` were looked at while the search was
built; those marked `held-out` were written afterwards.
"""

import csv
import shutil
from collections import defaultdict
from itertools import batched
from pathlib import Path
from statistics import mean

from mcp_servers import fetch_corpus, for_each_server, options

DOCUMENTS = {
    "commander.md": "commander/package/Readme.md",
    "oss.md": "ali-oss/package/README.md",
    "nacos.md": "nacos/package/README.md",
    "rich.md": "python/rich-13.9.4.dist-info/METADATA",
    "pinyin.md": "pinyin/package/README.md",
    "vconsole.md": "vconsole/package/CHANGELOG_CN.md",
    "cn2an.md": "python/cn2an-0.5.24.dist-info/METADATA",
    "command.js": "commander/package/lib/command.js",
    "help.js": "commander/package/lib/help.js",
    "core.py": "python/click/core.py",
    "types.py": "python/click/types.py",
    "termui.py": "python/click/termui.py",
    "unittest.log": "unittest.log",
    "imports.log": "imports.log",
}


async def measure(server, chosen):
    with Path(__file__).with_name("retrieval_set.tsv").open(encoding="utf-8", newline="") as file:
        queries = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    corpus, texts = fetch_corpus(chosen.corpus), ""
    async with server.started() as call:
        for name, path in DOCUMENTS.items():
            copy = shutil.copy(corpus / path, server.project / name)
            texts += copy.read_text(encoding="utf-8")
            await call("ctx_index", path=str(copy), source=name)
    if unfair := [row for row in queries if row["needed"] not in texts or row["needed"] in row["query"]]:
        raise SystemExit(f"The needed text is not in the corpus, or is in the query: {unfair}")
    results = defaultdict(list)
    # The peer limits searches per process, so it gets a new one for every two.
    for some in batched(queries, 2 if server.is_peer else len(queries)):
        async with server.started() as call:
            for row in some:
                answer = await call("ctx_search", queries=[row["query"]])
                for group in (row["part"], f"{row['part']}: {row['kind']}"):
                    results[group].append((row["needed"] in answer, len(answer.encode())))
                if chosen.verbose and row["needed"] not in answer:
                    print("missed:", row["query"], "->", row["needed"])
    for group, rows in sorted(results.items()):
        hits, size = sum(hit for hit, _ in rows), mean(size for _, size in rows)
        print(f"{group:28} {hits:3} of {len(rows):3} {hits / len(rows):5.0%} {size:6.0f} bytes")


if __name__ == "__main__":
    for_each_server(options(__doc__), measure)
