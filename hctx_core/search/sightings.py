"""Where the terms of a query stand in a text.

Turning every word into terms would take half of a search's time. So only words with a clue are turned: a
clue is the beginning of a term, which is far quicker to look for.
"""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache
from itertools import accumulate, pairwise, repeat

from hctx_core.search.terms import CJK, Terms, words_in

# A set of a query's terms and pairs of terms, with one bit for each. A search joins thousands of such sets.
type Sighted = int
type _Partners = dict[str, Sighted]  # the terms that make a pair with a word, each with that pair

_LINE_END = b"\0"
_MARKS = re.compile(rf"[^\0-\x7f\w{CJK}]")  # such as accents, once they stand apart from their letters

_terms = Terms()
terms_of = _terms.of


class Spotter:
    def __init__(self, wanted: Collection[str], pairs: Collection[tuple[str, str]]) -> None:
        """A pair is seen only in or beside a word with a wanted term, so "of the" alone does not count."""
        self.bits = {each: 1 << place for place, each in enumerate([*wanted, *pairs])}
        self.all_terms: Sighted = (1 << len(wanted)) - 1
        self._by_first: dict[str, _Partners] = {}
        self._by_second: dict[str, _Partners] = {}
        for first, second in pairs:
            self._by_first.setdefault(first, {})[second] = self.bits[first, second]
            self._by_second.setdefault(second, {})[first] = self.bits[first, second]
        self._has_filler = any(term not in wanted for pair in pairs for term in pair)
        self._in_words: dict[bytes, tuple[Sighted, _Partners | None, _Partners | None]] = {}
        # Stemming may change a word's last kept letter to one of these, as in "retry" and "retri".
        beginnings = (term[:-1] if term[-1] in "eil" and len(term) > 1 else term for term in wanted)
        self._clues: list[str] = []
        for beginning in sorted(map(_bare, beginnings), key=len):
            if not any(map(beginning.__contains__, self._clues)):  # "time" finds "timeout" too
                self._clues.append(beginning)

    def in_terms(self, terms: list[str]) -> Sighted:
        return sum(map(self.bits.__getitem__, self.bits.keys() & [*terms, *pairwise(terms)]))

    def by_line(self, lines: list[bytes]) -> dict[int, Sighted]:
        """For each line with a wanted term."""
        words, bare = _words_and_bare(b"\n".join([*lines, b""]))  # so that each word has a next one
        found: dict[int, Sighted] = {}
        line_of = self._words_with_clues(bare)
        for place, line in line_of.items():
            if (word := words[place]) not in self._in_words:
                self._look_into(word)
            sighted, with_previous, with_next = self._in_words[word]
            if sighted & self.all_terms:
                if with_previous and (self._has_filler or place - 1 in line_of):
                    sighted |= with_previous.get(_terms[words[place - 1]].rpartition(" ")[2], 0)
                if with_next and self._has_filler:  # or else the next word finds the pair itself
                    sighted |= with_next.get(_terms[words[place + 1]].partition(" ")[0], 0)
                found[line] = found.get(line, 0) | sighted
        return found

    def _look_into(self, word: bytes) -> None:
        terms = _terms[word].split(" ")
        sighted = self.in_terms(terms) if len(terms) > 1 else self.bits.get(terms[0], 0)
        self._in_words[word] = sighted, self._by_second.get(terms[0]), self._by_first.get(terms[-1])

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
