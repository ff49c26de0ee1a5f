"""Filling a budget with rows, each under its headings."""

import re
from collections import Counter

from hctx_core.calls.file_reads import GUTTER
from hctx_core.digest.excerpt import FENCE, Pick, clip
from hctx_core.digest.reading import Reading
from hctx_core.digest.signs import Sign

ROOMY = 700  # characters; a smaller budget has no room for counts, and for one heading only

# The lengths, in characters, at which rows are clipped.
_LINE, _ERROR_LINE, _HEADING_LINE, _SHORTEST_CLIP = 200, 420, 140, 60
_TALLY_SHARE = 0.35  # of the budget, at most
# All but three characters of a rule such as `=====` at either end of a row.
_RULE = re.compile(r"^[-=_⎯─*#]+(?=[-=_⎯─*#]{3})|(?<=[-=_⎯─*#]{3})[-=_⎯─*#]++$")
_FAILURE_WORD = re.compile(r"(?i)error|fail|fatal|exception|错误|失败")


class Selection:
    def __init__(self, reading: Reading, budget: int) -> None:
        self._reading, self._is_roomy = reading, budget >= ROOMY
        self._limit = min(_LINE, max(budget * 3 // 5, _SHORTEST_CLIP * 2))
        self._sign_limit = _ERROR_LINE if self._is_roomy else self._limit
        self._heading_limit = _HEADING_LINE if self._is_roomy else _SHORTEST_CLIP
        self.room, self.tally = budget, ""
        self.rows: dict[int, str] = {}  # what is quoted of each
        self._groups: dict[int, list[int]] = {}  # by each of their rows
        self._counted: dict[int, list[int]] = {}  # by their first row

    def count_the_rest_of(self, groups: list[list[int]]) -> None:
        """A quoted row then says how many more its group has. For a row in several, the last one counts."""
        self._groups = {at: group for group in groups for at in group}

    def add_tally(self, what: str, counts: Counter[str]) -> None:
        """Such as `hits by file: a.py 12, b.py 3`."""
        named: list[str] = []
        left = self.room * _TALLY_SHARE - len(f"{what}: , and {len(counts)} more")
        for name, count in counts.items():
            if (left := left - len(f"{name} {count}, ")) < 0:
                named.append(f"and {len(counts) - len(named)} more")
                break
            named.append(f"{name} {count}")
        if len(named) > 1:
            self.tally = f"{what}: {', '.join(named)}"
            self.room -= len(f"{FENCE}({self.tally})\n")

    def add(self, at: int, text: str = "", *, is_answer: bool = False) -> bool:
        """Quote the row, or `text` from it, with its headings or not at all."""
        if at in self.rows:
            return True
        limit = self._sign_limit if is_answer or self._reading.signs[at] else self._limit
        quotes = {at: self._quote(at, limit, text)}
        for heading in self._reading.headings.above(at)[: None if self._is_roomy else 1]:
            if heading not in self.rows:
                is_failure = self._reading.signs[heading] > Sign.WARNING
                quotes[heading] = self._quote(heading, self._limit if is_failure else self._heading_limit)
        group = self._groups.get(at, [])
        is_new_group = len(group) > 1 and group[0] not in self._counted
        note = (
            f"{FENCE}({_note(len(group), self._reading.rows[group[-1]].position)})\n" if is_new_group else ""
        )
        cost = len(note) + sum(self._cost(*quote) for quote in quotes.items())
        if cost > self.room:
            return not self.rows and self._add_alone(at, text)
        if is_new_group:
            self._counted[group[0]] = group
        self.rows |= quotes
        self.room -= cost
        return True

    def _add_alone(self, at: int, text: str) -> bool:
        """Quotes the best row without its headings. No other is added, since it could pass for one."""
        room = self.room - self._cost(at, "")
        if room >= min(_SHORTEST_CLIP, len(self._reading.rows[at].text)):
            self.rows[at] = self._quote(at, min(room, _ERROR_LINE), text)
        self.room = 0
        return bool(self.rows)

    def picks(self) -> tuple[Pick, ...]:
        return tuple(Pick(self._reading.rows[at].position, self.rows[at]) for at in sorted(self.rows))

    def notes(self) -> dict[Pick, str]:
        notes = {}
        for group in self._counted.values():
            shown = [at for at in group if at in self.rows]
            if (left_out := len(group) - len(shown)) > 0:
                position = self._reading.rows[shown[-1]].position
                notes[Pick(position, self.rows[shown[-1]])] = _note(left_out, position)
        return notes

    def _cost(self, at: int, quote: str) -> int:
        return len(f"{FENCE}{self._reading.rows[at].position + 1}: {quote}\n")

    def _quote(self, at: int, limit: int, text: str = "") -> str:
        row = self._reading.rows[at]
        text = text.strip() or row.text
        # A client's own line number is dropped only where ours says the same.
        if (gutter := GUTTER.match(text)) and int(gutter[1]) == row.position + 1:
            text = text[gutter.end() :].strip() or text
        if len(text) <= 2 * _LINE:
            text = _RULE.sub("", text) or text[:3]  # of a line that is all rule, too
        # If clipping would cut the failure off a long line, keep its start and the part around the failure.
        word = _FAILURE_WORD.search(text) if self._reading.signs[at] > Sign.WARNING else None
        if word and len(text) > limit and word.end() > limit * 3 // 4:
            text = f"{text[: limit // 3]}…{text[word.start() - limit // 6 :]}"
        return clip(text, limit)


def _note(left_out: int, position: int) -> str:
    return f"{left_out} more like line {position + 1}"
