"""The text of a file as a history shows it: what was read or written, with the later edits applied.

The proxy never reads the user's files. Where an edit cannot be placed, we forget the text rather than guess.
Nothing here changes once made, so that the branches of a conversation can share it.
"""

from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

from hctx_addons.engine.working_set.cues import words_in
from hctx_core.calls.edits import Edit
from hctx_core.calls.file_reads import Stretch

TELLING = 20  # characters from which a line is unlikely to occur twice by chance
PIECE_LINES = 40
_LONGEST_LINE = 20_000  # a file with a longer one is generated, and not edited by quoting


class Origin(NamedTuple):
    step: int  # that last showed the line
    written: bool  # by the model, rather than read


@dataclass(slots=True, eq=False)
class Piece:
    """A few consecutive lines of one origin."""

    start: int
    origin: Origin
    words: Sequence[int]
    size: int  # characters, as it is shown
    source: str  # its excerpt's text
    span: slice  # its place in that

    @property
    def lines(self) -> list[str]:
        return self.source[self.span].split("\n")


@dataclass(frozen=True, eq=False)
class Excerpt:
    """Consecutive lines. They are kept as one string, which takes half the memory of a list."""

    text: str  # with a line break at each end, so that whole lines can be looked for
    origins: list[Origin]
    number: int | None = None  # of its first line, as long as we can follow the edits above it

    @classmethod
    def of(cls, lines: list[str], origins: list[Origin], number: int | None = None) -> "Excerpt":
        return cls("\n" + "\n".join(lines) + "\n", origins, number)

    def __getitem__(self, span: slice) -> "Excerpt":
        number = None if self.number is None else self.number + (span.start or 0)
        return Excerpt.of(self.lines[span], self.origins[span], number)

    @property
    def lines(self) -> list[str]:
        return self.text[1:-1].split("\n") if self.origins else []

    @cached_property
    def oldest_step(self) -> int:
        return min((origin.step for origin in self.origins), default=0)

    @cached_property
    def pieces(self) -> list[Piece]:
        pieces, start, offset, all_lines = [], 0, 1, self.lines
        for origin, run in groupby(self.origins):
            end = start + len(list(run))
            for first in range(start, end, PIECE_LINES):
                lines = all_lines[first : min(end, first + PIECE_LINES)]
                text = "\n".join(lines)
                words, span = array("q", words_in(text)), slice(offset, offset + len(text))
                pieces.append(Piece(first, origin, words, len(text) + len(lines) + 1, self.text, span))
                offset = span.stop + 1
            start = end
        return pieces


@dataclass(frozen=True, eq=False)
class KnownFile:
    excerpts: tuple[Excerpt, ...] = ()
    touched: int = 0  # the step that last read or changed it
    is_complete: bool = False  # one excerpt holds all of it, so whatever is not in there proves it wrong

    @cached_property
    def size(self) -> int:
        return sum(len(excerpt.text) for excerpt in self.excerpts)

    def holds(self, text: str) -> bool:
        return any(text in excerpt.text for excerpt in self.excerpts)

    def after_read(self, runs: list[Stretch], whole: bool, uncut: bool, step: int) -> "KnownFile":
        file = KnownFile(touched=step) if whole else replace(self, touched=step)
        for run in runs:
            file = file._seeing(run, Origin(step, False))
        return replace(file, is_complete=uncut) if whole else file

    def shows_again(self, runs: list[Stretch], step: int, far: int) -> bool:
        """Whether a read showed mostly known lines, some last seen over `far` steps before."""
        seen = {
            line: at.step for each in self.excerpts for line, at in zip(each.lines, each.origins, strict=True)
        }
        telling = [line for run in runs for line in run.lines if len(line) >= TELLING] if seen else []
        ages = [step - seen[line] for line in telling if line in seen]
        return len(ages) > len(telling) / 2 and max(ages) > far

    def after_edit(self, edit: Edit, step: int) -> tuple["KnownFile", int]:
        """Also the oldest step that showed any of the text which the edit quotes."""
        origin, written = Origin(step, True), Stretch(edit.new.removesuffix("\n").split("\n"))
        if edit.old is None:
            return replace(
                KnownFile(touched=step)._adding(written._replace(number=1), origin), is_complete=True
            ), step
        old, new = edit.old, edit.new
        if edit.by_lines:
            old, new = f"\n{old}\n", f"\n{new}\n" if new else "\n"
        count = sum(excerpt.text.count(old) for excerpt in self.excerpts) if edit.old else 0
        if count == 1 or (count and edit.everywhere and (self.is_complete or "\n" not in old)):
            return self._with_placed(edit, old, new, origin, count)
        rest = KnownFile() if self.is_complete and edit.old and not count else self.without_lines_of(edit)
        return replace(rest, touched=step)._adding(written, origin), step

    def _with_placed(
        self, edit: Edit, old: str, new: str, origin: Origin, count: int
    ) -> tuple["KnownFile", int]:
        hit = next(each for each in self.excerpts if old in each.text)
        growth = new.count("\n") - old.count("\n")
        keeps_numbers = not growth or (count == 1 and not edit.everywhere and hit.number is not None)
        excerpts, oldest = [], origin.step
        for each in self.excerpts:
            if old in each.text:
                changed, shown = _replaced(each, old, new, origin)
                changed, oldest = replace(changed, number=each.number), min(oldest, shown)
            else:
                changed = _trimmed(each, edit)
            if changed.number is not None and not keeps_numbers:
                changed = replace(changed, number=None)
            elif growth and each is not hit and changed.number and hit.number and changed.number > hit.number:
                changed = replace(changed, number=changed.number + growth)
            excerpts.append(changed)
        return replace(
            self, excerpts=tuple(each for each in excerpts if each.lines), touched=origin.step
        ), oldest

    def without_lines_of(self, edit: Edit) -> "KnownFile":
        """What is still certain after an edit that cannot be placed, or may have been to another file."""
        if edit.old is None:
            return KnownFile(touched=self.touched)
        kept = []
        for excerpt in self._forgetting(edit.old.split("\n")).excerpts:
            bounds = pairwise([-1, *_lines_taken_out(excerpt, edit), len(excerpt.lines)])
            kept += [replace(excerpt[start + 1 : end], number=None) for start, end in bounds]
        return KnownFile(_worth_keeping(kept), self.touched)

    def is_contradicted_by(self, run: Stretch) -> bool:
        """Whether a read shows other lines where we know some: the file has changed unseen."""
        if self.is_complete:
            return not self.holds("\n" + "\n".join(run.lines) + "\n")
        places = _unique_places(run.lines)
        for excerpt in self.excerpts:
            if run.number is not None and excerpt.number is not None:
                shift: int | None = excerpt.number - run.number
            else:
                own = _unique_places(excerpt.lines) if not places.keys().isdisjoint(excerpt.lines) else {}
                shifts = Counter(places[line] - at for line, at in own.items() if line in places)
                # Code repeats itself, so a few lines in common are no proof of the same place.
                least = max(3, min(len(places), len(own)) // 2)
                shift = next((each for each, count in shifts.most_common(1) if count >= least), None)
            if shift is not None:
                pairs = zip(run.lines[max(0, shift) :], excerpt.lines[max(0, -shift) :], strict=False)
                if any(read != known for read, known in pairs):
                    return True
        return False

    def _seeing(self, run: Stretch, origin: Origin) -> "KnownFile":
        if self.is_contradicted_by(run):
            return KnownFile(touched=self.touched)._adding(run, origin)
        if not self.is_complete:
            return self._adding(run, origin)
        (excerpt,), text = self.excerpts, "\n" + "\n".join(run.lines) + "\n"
        start, origins = excerpt.text.count("\n", 0, excerpt.text.index(text)), list(excerpt.origins)
        origins[start : start + len(run.lines)] = [origin] * len(run.lines)
        return replace(self, excerpts=(replace(excerpt, origins=origins),))

    def _adding(self, run: Stretch, origin: Origin) -> "KnownFile":
        """Newer text replaces what it overlaps."""
        is_generated = max(map(len, run.lines)) >= _LONGEST_LINE
        shown = () if is_generated else (Excerpt.of(run.lines, [origin] * len(run.lines), run.number),)
        return KnownFile(self._forgetting(run.lines, run.number).excerpts + shown, self.touched)

    def _forgetting(self, lines: list[str], number: int | None = None) -> "KnownFile":
        """Without the place where these lines stand. Excerpts are split, so that no gap is hidden."""
        telling = {line for line in lines if len(line.strip()) >= TELLING} if self.excerpts else set()
        counts = Counter(line for excerpt in self.excerpts for line in excerpt.lines if line in telling)
        kept = []
        for excerpt in self.excerpts:
            if number is not None and excerpt.number is not None:
                first = number - excerpt.number
                span = range(max(0, first), min(len(excerpt.lines), first + len(lines)))
            else:
                shared = (
                    [at for at, line in enumerate(excerpt.lines) if counts.get(line) == 1] if counts else []
                )
                span = _densest(shared, 2 * len(lines))
            kept += [excerpt[: span.start], excerpt[span.stop :]] if span else [excerpt]
        return KnownFile(_worth_keeping(kept), self.touched)


def _densest(places: list[int], width: int) -> range:
    """The stretch of at most that width which takes in most of the places."""
    stretches = (places[at : bisect_left(places, first + width)] for at, first in enumerate(places))
    best = max(stretches, key=len, default=[])
    return range(best[0], best[-1] + 1) if best else range(0)


def _worth_keeping(excerpts: list[Excerpt]) -> tuple[Excerpt, ...]:
    return tuple(each for each in excerpts if any(len(line) >= TELLING for line in each.lines))


def _unique_places(lines: list[str]) -> dict[str, int]:
    counts = Counter(lines)
    return {line: at for at, line in enumerate(lines) if counts[line] == 1 and len(line.strip()) >= TELLING}


def _lines_taken_out(excerpt: Excerpt, edit: Edit) -> list[int]:
    """Where the excerpt has text that the edit quotes and does not put back."""
    old, new = (set(map(str.strip, text.split("\n"))) for text in (edit.old or "", edit.new))
    gone = [text for text in old - new if text and text in excerpt.text]
    return [at for at, line in enumerate(excerpt.lines) if any(text in line for text in gone)] if gone else []


def _trimmed(excerpt: Excerpt, edit: Edit) -> Excerpt:
    """The edit was placed in another excerpt. This one may still overlap it at either end."""
    reach, length = (edit.old or "").count("\n"), len(excerpt.lines)
    places = _lines_taken_out(excerpt, edit) if reach else []
    start = max((at + 1 for at in places if at < reach), default=0)
    end = min((at for at in places if at >= length - reach), default=length)
    return excerpt[start:end] if places else excerpt


def _replaced(excerpt: Excerpt, old: str, new: str, origin: Origin) -> tuple[Excerpt, int]:
    *befores, _ = excerpt.text.split(old)
    origins, line, oldest = [origin, *excerpt.origins, origin], 0, origin.step
    for before in befores:
        line += before.count("\n")
        span = slice(line, line + old.count("\n") + 1)
        oldest = min(oldest, min(origins[span]).step)
        origins[span] = [origin] * (new.count("\n") + 1)
        line += new.count("\n")
    lines = excerpt.text.replace(old, new).split("\n")
    # The two empty lines that `text` added go again, unless the edit ran into them.
    span = slice(0 if lines[0] else 1, len(lines) if lines[-1] else -1)
    return Excerpt.of(lines[span], origins[span]), oldest
