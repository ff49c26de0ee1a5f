"""The working set: folded file text that an edit is likely to quote, carried across the fold."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from hctx_addons.fold.files import NEVER, KnownFile
from hctx_addons.fold.step import Step
from hctx_addons.fold.words import one_line
from hctx_core.digest.excerpt import fence

LOOK_BACK = 300  # steps whose files are followed

WRITTEN, MENTIONED, FRESH, HALF_AGE, BIG_FILE = 3.0, 2.0, 2.0, 25, 15_000
WRITTEN_AGE = 100
PRIOR_REACH, PRIOR_STEPS = 0.05, 20
THRESHOLD, MOST = 0.1, 30_000
PLAY_THRESHOLD, PLAY_MOST = 0.04, 12_000
PIECE = 40


class Piece(NamedTuple):
    """Lines `start:end` of one of a file's excerpts."""

    path: str
    excerpt: int
    start: int
    end: int
    size: int
    worth: float  # how likely a byte of it is to be quoted soon, on no particular scale


def reach_of(files: Iterable[KnownFile], length: int, kept_steps: int) -> float:
    """The share of recent steps whose edits quoted text from further back than the steps that we keep."""
    far = {step for file in files for step, shown in file.reaches if step - shown > kept_steps}
    return (len(far) + PRIOR_REACH * PRIOR_STEPS) / (min(length, LOOK_BACK) + PRIOR_STEPS)


def mentioned(paths: Iterable[str], steps: Iterable[Step]) -> list[str]:
    texts = []
    for step in steps:
        texts += [step.said, *(part.text for part in step.user)]
        for exchange in step.exchanges:
            texts += [exchange.subject, "" if exchange.read else exchange.output[:MENTION_OUTPUT]]
    text = "\n".join(texts)
    return [path for path in paths if path.rpartition("/")[2] in text]


MENTION_OUTPUT = 2000


def pieces_of(file: KnownFile, cut: int, length: int, in_play: bool) -> Iterator[Piece]:
    """The file's folded text. What the model wrote itself, or read and has yet to edit, is quoted most."""
    size = sum(len(line) for excerpt in file.excerpts for line in excerpt.lines)
    weight = (MENTIONED if in_play else 1) / (1 + size / BIG_FILE)
    for number, excerpt in enumerate(file.excerpts):
        start = 0
        for (shown, written), run in groupby(zip(excerpt.shown, excerpt.written, strict=True)):
            end = start + sum(1 for _ in run)
            age = length - shown
            if written > NEVER:
                worth = WRITTEN / (1 + age / WRITTEN_AGE)
            else:
                worth = (1 if file.edited_at else FRESH) / (
                    1 + (age / HALF_AGE) ** (1 if file.edited_at else 2)
                )
            for first in range(start, end, PIECE) if shown < cut else ():
                lines = excerpt.lines[first : min(end, first + PIECE)]
                yield Piece(
                    file.path,
                    number,
                    first,
                    first + len(lines),
                    sum(map(len, lines)) + 3 * len(lines),
                    weight * worth,
                )
            start = end


def best(pieces: Iterable[Piece], least_worth: float, budget: int) -> list[Piece]:
    chosen = []
    for piece in sorted(pieces, key=lambda piece: -piece.worth):
        if piece.worth >= least_worth and piece.size <= budget:
            budget -= piece.size
            chosen.append(piece)
    return sorted(chosen)


def quoted(files: dict[str, KnownFile], pieces: list[Piece]) -> str:
    """Each file's pieces in order, with a mark wherever lines may be missing."""
    lines = []
    for path, group in groupby(pieces, lambda piece: piece.path):
        lines.append(f"- {one_line(path, 300)}")
        previous = None
        for piece in group:
            if previous and previous != (piece.excerpt, piece.start):
                lines.append("[…]")
            lines.append(
                fence("\n".join(files[path].excerpts[piece.excerpt].lines[piece.start : piece.end]), "|")
            )
            previous = piece.excerpt, piece.end
    return "\n".join(lines)
