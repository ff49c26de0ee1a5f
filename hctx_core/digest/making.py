"""Making a digest, and writing it out."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from hctx_core.calls.results import header_length
from hctx_core.digest.choosing import choose, reading_of
from hctx_core.digest.excerpt import FENCE, Pick
from hctx_core.digest.kinds import OUTPUT, kind_of
from hctx_core.digest.sampling import WHOLE_CHARACTERS, WHOLE_LINES, Sample, sample_of
from hctx_core.digest.terminal import clean
from hctx_core.figures import readable_size
from hctx_core.text import to_bytes

FULL_BUDGET = 3800  # characters, for an output that the model has never seen; only failures use them all

_FAILED = re.compile(r"(?:Exit code:|Process exited with code) -?[1-9]\d*|Process running .*")


@dataclass(frozen=True)
class Digest:
    kind: str
    lines: int
    size: int  # bytes
    shown: tuple[Pick, ...]
    notes: dict[Pick, str] = field(default_factory=dict)  # such as `296 more like line 12`, after that line
    tally: str = ""  # such as `hits by file: a.py 12, b.py 3`

    def describe(self) -> str:
        """Such as `diff, 3 of 120 lines, 4.1 KB`."""
        return f"{self.kind}, {self.extent()}, {readable_size(self.size)}"

    def extent(self) -> str:
        quoted = len({pick.position for pick in self.shown})
        of = f"{quoted} of " if 0 < quoted < self.lines else ""
        return f"{of}{self.lines} {'line' if self.lines == 1 else 'lines'}"

    def quote(self) -> str:
        """The quoted lines, fenced, each with its number in the output. Our own counts have no number."""
        rows = []
        for pick in self.shown:
            rows.append(f"{FENCE}{pick.position + 1}: {pick.text}")
            if pick in self.notes:
                rows.append(f"{FENCE}({self.notes[pick]})")
        if self.tally:
            rows.append(f"{FENCE}({self.tally})")
        return "\n".join(rows)


def lines_of(text: str) -> list[str]:
    """The lines to quote from. A client's header is blanked, not removed, so that the numbers stay true."""
    lines = clean(text).removesuffix("\n").split("\n")
    for position, line in enumerate(lines[: text.count("\n", 0, header_length(text))]):
        lines[position] = line if _FAILED.fullmatch(line) else ""
    return lines


def digest(
    text: str, budget: int, source: str = "", failed: bool = False, wanted: Sequence[Pick] = ()
) -> Digest:
    """Quote at most `budget` characters.

    `source` is the path or command, where that is known. `wanted` are lines that answer a query, best first.
    """
    return _digest(_sample(text, wanted), budget, source, failed, wanted)


def digest_lines(
    lines: Iterable[str], budget: int, source: str = "", failed: bool = False, wanted: Sequence[Pick] = ()
) -> Digest:
    """The same for an output of any length, read once, in bounded memory."""
    return _digest(sample_of(lines, {pick.position for pick in wanted}), budget, source, failed, wanted)


def shows_failure(text: str, source: str = "") -> bool:
    """Whether a program reports a failure in it, whatever its exit code. Code that mentions one does not."""
    lines = _sample(text).lines
    return reading_of(lines, kind_of([line.text for line in lines], source)).shows_failure


def _sample(text: str, wanted: Sequence[Pick] = ()) -> Sample:
    lines, size = lines_of(text), len(to_bytes(text))
    if len(lines) > WHOLE_LINES or (len(text) > WHOLE_CHARACTERS and len(lines) > 1):
        return sample_of(lines, {pick.position for pick in wanted})._replace(size=size)
    return Sample([Pick(*line) for line in enumerate(lines)], len(lines), size)


def _digest(sample: Sample, budget: int, source: str, failed: bool, wanted: Sequence[Pick]) -> Digest:
    # What matters in a failure is its message, even if most of it is code that it quotes.
    kind = OUTPUT if failed else kind_of([line.text for line in sample.lines], source)
    if not budget:
        return Digest(kind.name, sample.total, sample.size, ())
    chosen = choose(sample, kind, budget, failed, wanted)
    return Digest(kind.name, sample.total, sample.size, chosen.picks(), chosen.notes(), chosen.tally)
