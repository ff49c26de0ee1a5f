"""Where the terms of a query stand in a text.

Turning every word into terms would take half of a search's time. So only words with a clue are turned: a
clue is the beginning of a term, which is far quicker to look for.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import accumulate, repeat

from hctx_core.search.terms import CJK, Terms, words_in

_GAP = "-"  # no term is spelt so
_LINE_END = b"\0"
_MARKS = re.compile(rf"[^\0-\x7f\w{CJK}]")  # such as accents, once they stand apart from their letters

_terms = Terms()
terms_of = _terms.of


class Spotter:
    def __init__(self, wanted: set[str], *, with_neighbours: bool) -> None:
        """`with_neighbours` also takes the word on either side of one with a clue."""
        self._with_neighbours = with_neighbours
        # Stemming may change a word's last kept letter to one of these, as in "retry" and "retri".
        beginnings = (term[:-1] if term[-1] in "eil" and len(term) > 1 else term for term in wanted)
        self._clues: list[str] = []
        for beginning in sorted(map(_bare, beginnings), key=len):
            if not any(map(beginning.__contains__, self._clues)):  # "time" finds "timeout" too
                self._clues.append(beginning)

    def terms_by_line(self, lines: list[bytes]) -> dict[int, str]:
        """For each line that may have a wanted term, the terms of its words with a clue.

        A dash stands where words are left out between them.
        """
        words, bare = _words_and_bare(b"\n".join(lines))
        line_of = self._words_with_clues(bare)
        if self._with_neighbours:
            for place, line in list(line_of.items()):
                for beside in (place - 1, place + 1):
                    if 0 <= beside < len(words) and words[beside] != _LINE_END:
                        line_of[beside] = line
        found: dict[int, str] = {}
        for place in sorted(line_of):
            line, terms = line_of[place], _terms[words[place]]
            if line in found:
                found[line] += f" {terms}" if place - 1 in line_of else f" {_GAP} {terms}"
            else:
                found[line] = terms
        return found

    def _words_with_clues(self, bare: str) -> dict[int, int]:
        """The place of each, with its line. Both are found by counting what stands before the clue."""
        line_of: dict[int, int] = {}
        for clue in filter(bare.__contains__, self._clues):
            before = bare.split(clue)[:-1]
            places = accumulate(map(str.count, before, repeat("\t")))
            lines = accumulate(map(str.count, before, repeat(_LINE_END.decode())))
            line_of.update(zip(places, lines, strict=True))
        return line_of


@lru_cache(maxsize=128)  # several questions are often put to one output
def _words_and_bare(text: bytes) -> tuple[list[bytes], str]:
    words = words_in(text, _LINE_END)
    return words, _bare(b"\t".join(words).decode(errors="replace"))


def _bare(text: str) -> str:
    """Without what terms ignore: case, accents, the width of letters, and underscores."""
    if not text.isascii():
        text = _MARKS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return text.lower().replace("_", "")
