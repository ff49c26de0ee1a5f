"""The text of files as a history shows it: what was read or written, with the later edits applied.

The proxy never reads the user's files. Where an edit cannot be placed, we forget the text rather than guess.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from hctx_addons.fold.edits import Edit
from hctx_addons.fold.exchange import Exchange
from hctx_addons.fold.history import is_cleared
from hctx_addons.fold.paths import resolved
from hctx_addons.fold.standing import is_unchanged_notice
from hctx_addons.fold.step import Step
from hctx_core.digest.excerpt import GUTTER

NEVER = -(10**6)
_TELLING = 20  # characters from which a line is unlikely to occur twice by chance
_CUT_SHORT = re.compile(r"\n+\[[^\n]*(?:more lines|Showing lines|truncated)[^\n]*\]\s*\Z")
_GAP = re.compile(r"…\d+ (?:tokens|chars) truncated…|\.\.\. ?\[[^\]]*(?:truncated|omitted)[^\]]*\]")


@dataclass
class Excerpt:
    """Consecutive lines, and for each the step that last showed it and the step that last wrote it."""

    lines: list[str]
    shown: list[int]
    written: list[int]

    def __getitem__(self, span: slice) -> "Excerpt":
        return Excerpt(self.lines[span], self.shown[span], self.written[span])


@dataclass
class KnownFile:
    path: str
    excerpts: list[Excerpt] = field(default_factory=list)
    read_at: int = NEVER
    edited_at: list[int] = field(default_factory=list)
    reaches: list[tuple[int, int]] = field(
        default_factory=list
    )  # an edit's step, and that of the text it quoted

    def show(self, lines: list[str], step: int, *, written: bool = False) -> None:
        """Newer text replaces what it overlaps."""
        self._forget(lines)
        self.excerpts.append(Excerpt(lines, [step] * len(lines), [step if written else NEVER] * len(lines)))

    def apply(self, edit: Edit, step: int) -> None:
        if step not in self.edited_at[-1:]:
            self.edited_at.append(step)
        if edit.old is None:
            self.excerpts.clear()
        elif edit.old and self._replace(edit.old, edit, step):
            return
        else:
            self._forget(edit.old.split("\n"))
        self.show(edit.new.removesuffix("\n").split("\n"), step, written=True)

    def _replace(self, old: str, edit: Edit, step: int) -> bool:
        texts = ["\n".join(excerpt.lines) for excerpt in self.excerpts]
        places = [(index, found.start) for index, text in enumerate(texts) for found in _find_all(old, text)]
        if not places or (len(places) > 1 and not edit.everywhere):
            return False
        for index, start in reversed(places):
            excerpt, text = self.excerpts[index], texts[index]
            first = text.count("\n", 0, start)
            span, count = slice(first, first + old.count("\n") + 1), edit.new.count("\n") + 1
            self.reaches.append((step, min(excerpt.shown[span])))
            texts[index] = text[:start] + edit.new + text[start + len(old) :]
            excerpt.lines = texts[index].split("\n")
            excerpt.shown[span] = excerpt.written[span] = [step] * count
        return True

    def _forget(self, lines: list[str]) -> None:
        """Drop these lines and all between them, splitting excerpts so that no gap is hidden."""
        telling = {line for line in lines if len(line.strip()) >= _TELLING}
        counts = Counter(line for excerpt in self.excerpts for line in excerpt.lines if line in telling)
        kept = []
        for excerpt in self.excerpts:
            shared = [at for at, line in enumerate(excerpt.lines) if counts.get(line) == 1]
            kept += [excerpt[: shared[0]], excerpt[shared[-1] + 1 :]] if shared else [excerpt]
        self.excerpts = [excerpt for excerpt in kept if any(len(line) >= _TELLING for line in excerpt.lines)]


def _find_all(needle: str, text: str) -> Iterable[slice]:
    start = text.find(needle)
    while start >= 0:
        yield slice(start, start + len(needle))
        start = text.find(needle, start + len(needle))


def known_files(steps: Iterable[Step], root: str) -> dict[str, KnownFile]:
    files: dict[str, KnownFile] = {}

    def file_at(path: str, exchange: Exchange) -> KnownFile:
        path = resolved(path, exchange.folder, root)
        return files.setdefault(path, KnownFile(path))

    for step in steps:
        for exchange in step.exchanges:
            if exchange.result is None or exchange.failed:
                continue
            for edit in exchange.edits:
                file_at(edit.path, exchange).apply(edit, step.number)
            if exchange.read and not (is_unchanged_notice(exchange) or is_cleared(exchange.output)):
                file = file_at(exchange.read.path, exchange)
                file.read_at = step.number
                if exchange.read.whole:
                    file.excerpts.clear()
                for lines in _file_text(exchange.body):
                    file.show(lines, step.number)
    return files


def _file_text(output: str) -> list[list[str]]:
    """Runs of the file's own lines, without the numbers and notes that the client put around them."""
    lines = _CUT_SHORT.sub("", output).replace("\r\n", "\n").removesuffix("\n").split("\n")
    numbered = [GUTTER.match(line) for line in lines] if any(map(GUTTER.match, lines[:4])) else []
    if sum(map(bool, numbered)) > len(lines) / 2:
        lines = [line[found.end() :] for line, found in zip(lines, numbered, strict=True) if found]
    if "truncated" not in output and "omitted" not in output:
        return [lines]
    runs: list[list[str]] = [[]]
    for line in lines:
        if _GAP.search(line):
            runs.append([])
        else:
            runs[-1].append(line)
    return [run for run in runs if run]
