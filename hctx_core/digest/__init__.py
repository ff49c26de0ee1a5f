"""A digest stands for one big output. It only quotes, and says how much it leaves out.

To teach it a kind of output, add a file with a `Kind` and list it in `KINDS`.
"""

import re
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import batched

from hctx_core.digest import log
from hctx_core.digest.diff import DIFF
from hctx_core.digest.excerpt import FENCE, GUTTER, Kind, Pick, clip
from hctx_core.digest.json_data import JSON_DATA
from hctx_core.digest.listing import LISTING, SEARCH_HITS
from hctx_core.digest.prose import PROSE
from hctx_core.digest.source_code import SOURCE_CODE
from hctx_core.digest.terminal import clean
from hctx_core.figures import readable_size
from hctx_core.text import to_bytes

KINDS = (DIFF, JSON_DATA, SEARCH_HITS, SOURCE_CODE, LISTING, PROSE, log.LOG)  # the first that matches
_HEADER = re.compile(
    r"(?:Command: .*\n)?(?:(?:Chunk ID|Wall time|Exit code|Original token count|Total output lines): .*\n"
    r"|Process (?:exited|running) with .*\n)+Output:\n"
)
_FAILED = re.compile(r"(?:Exit code:|Process exited with code) -?[1-9]\d*|Process running .*")
_SAMPLE_LINES = 80
_LINE_LIMIT = 200
_IN_MEMORY = 1_000_000  # characters; of a longer output only the ends and the failures are kept
_KEPT_AT_EACH_END, _KEPT_FAILURES = 200, 500


@dataclass(frozen=True)
class Digest:
    kind: str
    lines: int
    size: int  # bytes
    shown: tuple[Pick, ...]

    def describe(self) -> str:
        """Such as `diff, 3 of 120 lines, 4.1 KB`."""
        return f"{self.kind}, {self.extent()}, {readable_size(self.size)}"

    def extent(self) -> str:
        quoted = len({pick.position for pick in self.shown})
        of = f"{quoted} of " if 0 < quoted < self.lines else ""
        return f"{of}{self.lines} line{'s' * (self.lines != 1)}"

    def quote(self) -> str:
        """The quoted lines, fenced, each with its number in the output."""
        return "\n".join(f"{FENCE}{pick.position + 1}: {pick.text}" for pick in self.shown)


def lines_of(text: str) -> list[str]:
    """The lines to quote from. A client's header is blanked, not removed, so that the numbers stay true."""
    lines = clean(text).removesuffix("\n").split("\n")
    for position, line in enumerate(lines[: text.count("\n", 0, header_length(text))]):
        lines[position] = line if _FAILED.fullmatch(line) else ""
    return lines


def header_length(text: str) -> int:
    """Codex puts the command, its time and its exit code before every output."""
    return found.end() if (found := _HEADER.match(text)) else 0


def kind_of(lines: list[str], source: str = "") -> Kind:
    sample = [line[:400] for line in lines[:_SAMPLE_LINES]]
    return next(kind for kind in KINDS if kind.matches(sample, source))


def digest(text: str, budget: int, source: str = "", failed: bool = False) -> Digest:
    """Quote at most `budget` characters. `source` is the path or command, where that is known."""
    lines = lines_of(text)
    # What matters in a failure is its message, even if most of it is code that it quotes.
    kind = log.LOG if failed else kind_of(lines, source)
    if kind is log.LOG and len(text) > _IN_MEMORY:
        return replace(digest_lines(lines, budget, source, failed), size=len(to_bytes(text)))
    shown = _fit(kind.picks(lines), budget) if budget else ()
    return Digest(kind.name, len(lines), len(to_bytes(text)), shown)


def digest_lines(lines: Iterable[str], budget: int, source: str = "", failed: bool = False) -> Digest:
    """The same for an output of any length, read once, in bounded memory."""
    head: list[str] = []
    tail: deque[tuple[int, str]] = deque(maxlen=_KEPT_AT_EACH_END)
    failures: dict[str, tuple[int, str]] = {}
    count = size = 0
    for batch in batched(lines, 256):
        bare = [line.removesuffix("\n") for line in batch]
        joined = "\n".join(bare)
        if size <= _IN_MEMORY:
            head += bare
        lowered = joined.lower()
        if len(failures) < _KEPT_FAILURES and (clues := [clue for clue in log.CLUES if clue in lowered]):
            for at, line in enumerate(bare, count):
                if any(clue in line.lower() for clue in clues) and log.severity(shown := clean(line)) == 2:
                    failures.setdefault(log.pattern_of(shown), (at, line[: 2 * _LINE_LIMIT]))
        tail.extend(enumerate(bare, count))
        count, size = count + len(bare), size + len(to_bytes(joined)) + 1
    if size <= _IN_MEMORY:
        return digest("\n".join(head) + "\n", budget, source, failed)
    kept = sorted((dict(enumerate(head[:_KEPT_AT_EACH_END])) | dict(failures.values()) | dict(tail)).items())
    texts = [clean(line) for _, line in kept]
    kind = log.LOG if failed else kind_of(texts, source)
    picks = (Pick(kept[position][0], text) for position, text in kind.picks(texts))
    return Digest(kind.name, count, size, _fit(picks, budget))


def _fit(picks: Iterable[Pick], budget: int) -> tuple[Pick, ...]:
    chosen: dict[Pick, None] = {}
    for position, text in picks:
        # A client's own line number is dropped only where ours says the same.
        if (gutter := GUTTER.match(text)) and int(gutter[1]) == position + 1:
            text = text[gutter.end() :]
        pick = Pick(position, clip(text.strip(), _LINE_LIMIT))
        if not pick.text or pick in chosen:
            continue
        room = budget - len(f"{FENCE}{position + 1}: \n")
        if len(pick.text) > room:
            if room >= 60:
                chosen[Pick(position, clip(pick.text, room))] = None
            break
        chosen[pick] = None
        budget = room - len(pick.text)
    return tuple(sorted(chosen, key=lambda pick: pick.position))
