"""What a job printed, as the model gets it: whole if it is small, otherwise stored and digested."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from hctx_core import SERVER_NAME, HctxError, home
from hctx_core.config import Config
from hctx_core.digest import FULL_BUDGET, Digest, digest, digest_lines, kept_whole
from hctx_core.digest.excerpt import Pick
from hctx_core.digest.shrinking import all_hits
from hctx_core.digest.signs import is_passing
from hctx_core.digest.terminal import clean
from hctx_core.figures import readable_size
from hctx_core.index import originals
from hctx_core.index.database import INDEX_ERRORS
from hctx_core.index.originals import Holder
from hctx_core.original import Child, Original
from hctx_core.search import Scope, search
from hctx_core.search.terms import CJK
from hctx_core.text import to_bytes
from hctx_mcp.sandbox.spool import Spool
from hctx_mcp.sandbox.transcript import is_text, is_utf_8, lines_of, transcript

WHOLE_BYTES = 5120
BRIEF_BUDGET = 700  # characters of digest beside the answers to queries, so that failures still show

_WORTH_SHORTENING = 2  # an output is shortened only if it is this many times the size of its digest
_LARGEST_WHOLE = 100_000  # bytes; no bigger output can be regrouped to fit
_ABOUT_FAILURE = re.compile(r"(?i)fail|error|wrong|broke|crash|失败|错误|报错")
_BYTES = "application/octet-stream"
_IN_MEMORY = 4_000_000
# The intent is a guess made before seeing the output, so more places are shown, each more briefly.
_PASSAGE_BYTES = (400, 250, 150, 120, 120, 120, 120)
_SUGGESTED_WORDS = 8
_WORD = re.compile(rf"\b[A-Za-z][A-Za-z_]{{4,30}}\b|(?<![{CJK}])[{CJK}]{{2,8}}(?![{CJK}])")


class Run(NamedTuple):
    """What a report needs to know besides the output."""

    title: str
    holder: Holder
    failed: bool
    is_kept_whole: bool  # by the user's settings
    intent: str = ""


@dataclass
class Output:
    """One stream. Its text is in memory, or for a big one in a file."""

    content: bytes | Path  # as it was printed, if that is UTF-8 or binary
    size: int
    printed: int  # bytes before decoding
    is_binary: bool = False
    dropped: int = 0
    undecoded: Original | None = None  # what was printed, if that is text in another encoding
    ref: str = ""
    not_stored_because: str = ""

    @classmethod
    def of(cls, spool: Spool) -> "Output":
        is_binary, undecoded = not is_text(spool), None
        printed = chain(spool.head(), [spool.tail()])
        content = _gathered(printed if is_binary else map(str.encode, transcript(spool)), spool, ".text")
        if not is_binary and not is_utf_8(spool):
            undecoded = Original(_gathered(printed, spool, ".bytes"), "media", media_type=_BYTES)
        spool.path.unlink(missing_ok=True)
        size = len(content) if isinstance(content, bytes) else content.stat().st_size
        return cls(content, size, spool.size, is_binary, spool.dropped, undecoded)

    def store(self, title: str, holder: Holder) -> None:
        if self.ref or not self.size:
            return
        beside = [self.undecoded] if self.undecoded else []
        original = Original(self.content, title=title, children=tuple(Child(each.ref) for each in beside))
        if self.is_binary:
            original = Original(self.content, "media", title, _BYTES)
        try:
            originals.store([*beside, original], holder)
            self.ref = original.ref
        except (HctxError, OSError, *INDEX_ERRORS) as error:
            # The code has run, so its exit status and digest must still reach the model.
            self.not_stored_because = str(error)

    def whole(self) -> str:
        return clean(self.content.decode()).removesuffix("\n") if isinstance(self.content, bytes) else ""

    def summary(self, run: Run, budget: int, failed: bool, may_stay_whole: bool) -> str:
        kept = f"stored as {self.ref}" if self.ref else f"NOT stored ({self.not_stored_because})"
        if self.ref and self.undecoded:
            kept += f", and undecoded as {self.undecoded.ref}"
        if self.dropped:
            kept += f"; over the size limit, so {readable_size(self.dropped)} before the end were not kept"
        if self.is_binary:
            return f"[binary, {readable_size(self.size)}, {kept}]"
        if may_stay_whole and not run.intent and (hits := all_hits(self.whole(), run.title)):
            return f"[search hits, all of them, by file; {kept}]\n{hits}"
        matches, remarks = self._matches(run) if run.intent and self.ref else ([], [])
        found = self._digest(budget, run.title, failed, matches)
        if may_stay_whole and len(to_bytes(found.quote())) * _WORTH_SHORTENING > self.size:
            return self.whole()
        return "\n".join(filter(None, [f"[{found.describe()}; {kept}]", found.quote(), *remarks]))

    def _matches(self, run: Run) -> tuple[list[Pick], list[str]]:
        """The lines that match the intent, and what else to tell of the search."""
        scope = Scope((run.holder.project,), refs=(self.ref,))
        hits = search(run.intent, scope, len(_PASSAGE_BYTES), _PASSAGE_BYTES)
        matches = [Pick(line.number - 1, line.text) for hit in hits for line in hit.lines]
        if _ABOUT_FAILURE.search(run.intent):  # its words are also in the names of tests that pass
            matches = [match for match in matches if not is_passing(match.text.strip())]
        remarks = list(hits.caveats) if matches else ["No line matches the intent."]
        if words := self._telling_words():
            remarks.append(f"Words to search for: {', '.join(words)}")
        return matches, remarks

    def _digest(self, budget: int, source: str, failed: bool, wanted: list[Pick]) -> Digest:
        if isinstance(self.content, bytes):
            return digest(self.content.decode(), budget, source, failed, wanted)
        with self.content.open(encoding="utf-8", newline="") as file:
            lines = lines_of(iter(lambda: file.read(1 << 17), ""))
            return replace(digest_lines(lines, budget, source, failed, wanted), size=self.size)

    def _telling_words(self) -> list[str]:
        """Words worth searching for: those that occur several times, but not on nearly every line."""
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


def _gathered(blocks: Iterable[bytes], spool: Spool, suffix: str) -> bytes | Path:
    if spool.size <= _IN_MEMORY:
        return b"".join(blocks)
    path = home.private_file(spool.path.with_suffix(suffix))
    with path.open("wb") as file:
        file.writelines(blocks)
    return path


def is_kept_whole(tool: str, command: str, config: Config) -> bool:
    """Clients put our server's name before the tool's, so that a pattern may have it too."""
    patterns = config[kept_whole.TOOLS], config[kept_whole.COMMANDS]
    return any(
        kept_whole.is_named(name, command, *patterns) for name in (tool, f"mcp__{SERVER_NAME}__{tool}")
    )


def report(
    outputs: tuple[Output, Output], run: Run, *, whole_bytes: int = WHOLE_BYTES, budget: int = FULL_BUDGET
) -> list[str]:
    """Standard output, then standard error under its name. Each is whole while there is room for it."""
    sections = []
    stdout, stderr = outputs
    for name, output in (("", stdout), ("stderr:\n", stderr)):
        if not output.size:
            continue
        is_small = stdout.size + stderr.size <= whole_bytes or output.size <= whole_bytes // 2
        if not output.is_binary and (is_small or (run.is_kept_whole and isinstance(output.content, bytes))):
            sections.append(name + output.whole())
            continue
        output.store(run.title, run.holder)
        # The digest looks for a failure's cause in stderr, or in stdout if there is no stderr.
        failed = run.failed and (output is stderr or not stderr.size)
        may_stay_whole = budget == FULL_BUDGET and output.size <= _LARGEST_WHOLE
        sections.append(name + output.summary(run, budget, failed, may_stay_whole))
    return sections
