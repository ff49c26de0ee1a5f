"""What a job printed, as the model gets it: whole if it is small, otherwise stored and digested."""

import re
import threading
from collections import Counter
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from hctx_core import HctxError, home
from hctx_core.digest import Digest, digest, digest_lines
from hctx_core.figures import readable_size
from hctx_core.index import originals
from hctx_core.index.database import INDEX_ERRORS
from hctx_core.index.originals import Holder
from hctx_core.original import Original
from hctx_core.search import Scope, catch_up, search
from hctx_core.search.terms import CJK
from hctx_mcp.sandbox.spool import Spool
from hctx_mcp.sandbox.transcript import is_text, lines_of, transcript

WHOLE_BYTES = 5120
DIGEST_CHARACTERS = 1200
BRIEF_DIGEST_CHARACTERS = 450  # beside matching passages, so that failures still show

_IN_MEMORY = 4_000_000
# The intent is a guess made before seeing the output, so more places are shown, each more briefly.
_PASSAGE_BYTES = (400, 250, 150, 120, 120, 120, 120)
_SUGGESTED_WORDS = 8
_WORD = re.compile(rf"\b[A-Za-z][A-Za-z_]{{4,30}}\b|(?<![{CJK}])[{CJK}]{{2,8}}(?![{CJK}])")


@dataclass
class Output:
    """One stream. Its text is in memory, or for a big one in a file."""

    content: bytes | Path
    size: int
    printed: int  # bytes before decoding and cleaning
    is_binary: bool = False
    dropped: int = 0
    ref: str = ""
    not_stored_because: str = ""

    @classmethod
    def of(cls, spool: Spool) -> "Output":
        is_binary = not is_text(spool)
        blocks = chain(spool.head(), [spool.tail()]) if is_binary else map(str.encode, transcript(spool))
        if spool.size <= _IN_MEMORY:
            content = b"".join(blocks)
            return cls(content, len(content), spool.size, is_binary, spool.dropped)
        path = home.private_file(spool.path.with_suffix(".text"))
        with path.open("wb") as file:
            file.writelines(blocks)
        spool.path.unlink(missing_ok=True)
        size = path.stat().st_size
        return cls(
            path.read_bytes() if size <= _IN_MEMORY else path, size, spool.size, is_binary, spool.dropped
        )

    def store(self, title: str, holder: Holder) -> None:
        if self.ref or not self.size:
            return
        original = Original(self.content, title=title)
        if self.is_binary:
            original = Original(self.content, "media", title, "application/octet-stream")
        try:
            originals.store([original], holder)
            self.ref = original.ref
            if isinstance(self.content, Path):
                threading.Thread(target=catch_up, daemon=True).start()  # or the next search would wait long
        except (HctxError, OSError, *INDEX_ERRORS) as error:
            # The code has run, so its exit status and digest must still reach the model.
            self.not_stored_because = str(error)

    def whole(self) -> str:
        return self.content.decode().removesuffix("\n") if isinstance(self.content, bytes) else ""

    def summary(self, budget: int, source: str) -> str:
        kept = f"stored as {self.ref}" if self.ref else f"NOT stored ({self.not_stored_because})"
        if self.dropped:
            kept += f"; over the size limit, so {readable_size(self.dropped)} before the end were not kept"
        if self.is_binary:
            return f"[binary, {readable_size(self.size)}, {kept}]"
        found = self._digest(budget, source)
        return f"[{found.describe()}; {kept}]\n{found.quote()}".rstrip()

    def passages(self, intent: str, project: str) -> str:
        if self.is_binary or not self.ref:
            return ""
        hits = search(intent, Scope((project,), refs=(self.ref,)), len(_PASSAGE_BYTES), _PASSAGE_BYTES)
        lines = sorted(
            dict.fromkeys(line for hit in hits for line in hit.lines), key=lambda line: line.number
        )
        rows = [*hits[0].caveats, "Lines that match the intent:"] if hits else ["No line matches the intent."]
        rows += [f"| {line.number}: {line.text}" for line in lines]
        if words := self._telling_words():
            rows.append(f"Words to search for: {', '.join(words)}")
        return "\n".join(rows)

    def _digest(self, budget: int, source: str) -> Digest:
        if isinstance(self.content, bytes):
            return digest(self.content.decode(), budget, source)
        with self.content.open(encoding="utf-8", newline="") as file:
            found = digest_lines(lines_of(iter(lambda: file.read(1 << 17), "")), budget, source)
        return replace(found, size=self.size)

    def _telling_words(self) -> list[str]:
        """Words that come back a few times: neither chance, nor the boilerplate of every line."""
        sample = (
            next(Original(self.content).blocks())
            if isinstance(self.content, Path)
            else self.content[:300_000]
        )
        counts = Counter(_WORD.findall(sample.decode(errors="ignore")))
        often = max(3, counts.total() // 100)
        ranked = sorted(
            counts, key=lambda word: (counts[word] > often, -min(counts[word], 8) * len(word.encode()))
        )
        return ranked[:_SUGGESTED_WORDS]


def report(
    outputs: tuple[Output, Output],
    title: str,
    holder: Holder,
    *,
    intent: str = "",
    whole_bytes: int = WHOLE_BYTES,
    budget: int = DIGEST_CHARACTERS,
) -> list[str]:
    """Standard output, then standard error under its name. Each is whole while there is room for it."""
    sections = []
    total = sum(output.size for output in outputs)
    for name, output in zip(("", "stderr:\n"), outputs, strict=True):
        if not output.size:
            continue
        if not output.is_binary and (total <= whole_bytes or output.size <= whole_bytes // 2):
            sections.append(name + output.whole())
            continue
        output.store(title, holder)
        passages = output.passages(intent, holder.project) if intent.strip() else ""
        summary = output.summary(BRIEF_DIGEST_CHARACTERS if passages else budget, title)
        sections.append(f"{name}{summary}\n{passages}".rstrip())
    return sections
