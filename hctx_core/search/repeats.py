"""A history says much twice: a file is read again, an edit quotes it, a hook notes what a fold stores."""

import re
from collections.abc import Iterator
from functools import lru_cache

from hctx_core.search.findings import Finding
from hctx_core.search.parts import Line
from hctx_core.text import from_bytes, to_bytes

# Copies differ in their line numbers, their quoting and JSON's escapes.
# Each search goes over the asker's whole view, and a pattern with a fixed start is twice as fast.
_NUMBER = r" *+\d++(?:\\t|[\t→|:])"
_LINE_NUMBER = re.compile(rf"\n{_NUMBER}")
_ESCAPE = re.compile(rf"\\(?:n{_NUMBER}|[nt])")
_ASCII_SIGNS = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_OTHER_SIGNS = re.compile(r"[^\0-\x7f\w]")
_FILE_NAME = re.compile(r"[\w.-]+\.[A-Za-z]\w{0,7}\b(?![/\\])")
_MOSTLY, _ALIKE = 0.7, 0.4  # shares of a passage


def _bare(text: str) -> str:
    """Only its letters and digits. Most signs are ASCII, and `translate` drops those far faster than `re`."""
    text = _ESCAPE.sub("", _LINE_NUMBER.sub(" ", f"\n{text}"))
    bare = from_bytes(to_bytes(text).translate(None, _ASCII_SIGNS))
    return bare if bare.isascii() else _OTHER_SIGNS.sub("", bare)


# Each line, and each source, is compared several times.
_bare_line = lru_cache(maxsize=256)(_bare)
_files_named_in = lru_cache(maxsize=64)(_FILE_NAME.findall)


class Seen:
    def __init__(self, text: str = "") -> None:
        self._text = _bare(text)

    def add(self, lines: list[Line]) -> None:
        self._text += "".join(_bare_line(line.text) for line in lines)

    def share_of(self, lines: list[Line]) -> float:
        bare = [_bare_line(line.text) for line in lines]
        return sum(len(line) for line in bare if line in self._text) / max(sum(map(len, bare)), 1)

    def has(self, lines: list[Line], best_line: str) -> bool:
        """Whether they would tell nothing new: the line that answers is known, and most of the rest."""
        return _bare_line(best_line) in self._text and self.share_of(lines) >= _MOSTLY

    def has_all(self, lines: list[Line]) -> bool:
        bare = [_bare_line(line.text) for line in lines]
        return any(bare) and all(line in self._text for line in bare)


@lru_cache(maxsize=1)  # a call often has several queries
def seen_in_view(view: str) -> Seen:
    """It is shared, so add nothing to it."""
    return Seen(view)


def newest_first(ranked: list[Finding]) -> Iterator[tuple[Finding, bool]]:
    """In their order, but the newest version of a part of a file goes before the others, which are marked."""
    done: set[int] = set()
    for at, finding in enumerate(ranked):
        if at in done:
            continue
        newer = [place for place, other in enumerate(ranked) if _is_newer_version(other, finding)]
        newest = max(newer, key=lambda place: _age(ranked[place]), default=None)
        if newest is not None and newest not in done:
            done.add(newest)
            yield ranked[newest], False
        done.add(at)
        if newest is not None and Seen(ranked[newest].passage.text).has_all(finding.passage.all_lines):
            continue
        yield finding, newest is not None


def steps_for_events(ranked: list[Finding]) -> list[Finding]:
    """Where a hook noted what a step of the same session says, the step takes the better of their places."""
    chosen: dict[int, Finding] = {}
    for finding in ranked:
        if finding.holding.label == "sandbox/session-event":
            finding = next((step for step in ranked if _says_the_same(step, finding)), finding)
        chosen.setdefault(id(finding), finding)
    return list(chosen.values())


def _says_the_same(step: Finding, event: Finding) -> bool:
    is_of_its_session = step.turn is not None and step.holding.session == event.holding.session
    return is_of_its_session and Seen(step.passage.text).has_all(event.passage.all_lines)


def _age(finding: Finding) -> tuple[float, int]:
    return finding.holding.time, finding.turn.step if finding.turn else 0


def _files(finding: Finding) -> list[str]:
    return _files_named_in(finding.holding.source) if finding.turn and finding.turn.role == "result" else []


def _is_newer_version(one: Finding, other: Finding) -> bool:
    if one.ref == other.ref or _age(one) <= _age(other) or not _files(one) or _files(one) != _files(other):
        return False
    return Seen(one.passage.text).share_of(other.passage.around_best_line) >= _ALIKE
