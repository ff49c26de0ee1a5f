"""Reading a question: which of its words count, how much, and what else may stand for each."""

import math
import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple

from hctx_core.search import vocabulary
from hctx_core.search.scope import Matcher, any_of
from hctx_core.search.sightings import Sighted, Spotter, terms_of
from hctx_core.search.terms import is_cjk, is_word, spellings, stem
from hctx_core.text import to_bytes

LONGEST_QUERY = 2000
_MOST_WORDS = 64
_MOST_STAND_INS = 8
_KIN_WORTH = 0.6
_TOO_COMMON_FOR_KIN = 2000  # chunks
_SUSPICIOUSLY_RARE = 2  # chunks; the text may have the same typo as the query

_FILLER = frozenset(
    re.findall(
        r"\w+",
        """a about am an and any are as at be been by can could did do does for from get had has have how i
        if in into is it its me my of on or our s should so t than that the their them then there these they
        this to us was we were what when where which while who why will with would you your""",
    )
)
_CHINESE_FILLER = re.compile(
    "为什么|是什么|怎么样|怎么办|有哪些|有没有|是不是|能不能|什么|怎么|怎样|如何|哪些|哪个|哪里|是否|多少|请问|可以|应该|[吗呢]"
)
_PARTICLES = frozenset("的了是在和与或把被我你它这那个要")

# For each word of a query, what it is worth to a text: its share of the query, if it is fully there.
type Worths = tuple[float, ...]


class Match(NamedTuple):
    """How much of a query is in a text."""

    worths: Worths
    word_count: int
    in_order: float  # the share of the query's neighbouring terms that are neighbours in the text too


@dataclass(frozen=True)
class Word:
    terms: tuple[str, ...]  # its stem, or those of similar words if it is not in the index
    kin: tuple[str, ...]  # related terms, which count for less: "authentication" for "auth"
    chunk_count: int
    weight: float
    repairs: str = ""  # the spelling that was not found


@dataclass(frozen=True, eq=False)
class Query:
    text: str
    words: list[Word]
    sequence: list[str]  # every term in the order typed
    missing: list[str]  # words that are nowhere in scope, and resemble none that is
    _matches: dict[Sighted, Match] = field(default_factory=dict)

    def caveats(self) -> list[str]:
        """What a reader must know, so as not to take the hits for more than they are."""
        repaired = [word.repairs for word in self.words if word.repairs]
        notes = {"Not found": self.missing, "Not found as spelt, so similar words were taken": repaired}
        return [f"{note}: {', '.join(words[:10])}" for note, words in notes.items() if words]

    @cached_property
    def typed(self) -> bytes:
        return to_bytes(self.text).lower()

    @cached_property
    def spotter(self) -> Spotter:
        return Spotter(self.meanings, set(pairwise(self.sequence)))

    @cached_property
    def meanings(self) -> dict[str, dict[int, float]]:
        """For each term, the words that it stands for, by position, and what it is worth to each."""
        meanings: dict[str, dict[int, float]] = {}
        total = sum(word.weight for word in self.words)
        for at, word in enumerate(self.words):
            for term in word.kin + word.terms:
                fullness = 1 if term in word.terms else _KIN_WORTH
                meanings.setdefault(term, {})[at] = fullness * word.weight / total
        return meanings

    def match(self, sighted: Sighted) -> Match:
        """Most lines have the same few of our terms, so the result is kept."""
        if sighted not in self._matches:
            bits, worths = self.spotter.bits, [0.0] * len(self.words)
            for term, meaning in self.meanings.items():
                if sighted & bits[term]:
                    for at, worth in meaning.items():
                        worths[at] = max(worths[at], worth)
            pair_count = max(len(bits) - len(self.meanings), 1)
            in_order = (sighted & ~self.spotter.all_terms).bit_count() / pair_count
            self._matches[sighted] = Match(tuple(worths), len(worths) - worths.count(0), in_order)
        return self._matches[sighted]


def read_query(text: str, matcher: Matcher) -> Query:
    text = text.strip()[:LONGEST_QUERY]
    words = {spelling: _look_up(spelling, matcher) for spelling in _telling_spellings(text)}
    missing = [spelling for spelling, word in words.items() if not word and not is_cjk(spelling)]
    sequence = terms_of(to_bytes(text)).split()[:_MOST_WORDS]
    if len(sequence) > 1 and is_cjk(sequence[-1]) and sequence[-2][1:] == sequence[-1]:
        sequence.pop()  # a run's last character is a term only where the run ends, and the text's may go on
    return Query(text, [word for word in words.values() if word], sequence, missing)


def _telling_spellings(text: str) -> list[str]:
    def without_endings(found: list[str]) -> list[str]:
        """A Chinese run's last character is already in its last pair."""
        pairs = zip(["", *found], found, strict=False)
        return [this for before, this in pairs if not (is_cjk(this) and before[1:] == this)]

    found = without_endings(spellings(_CHINESE_FILLER.sub(" ", text)))
    telling = [spelling for spelling in found if spelling not in _FILLER and spelling not in _PARTICLES]
    by_stem = {stem(spelling): spelling for spelling in telling or without_endings(spellings(text))}
    return list(by_stem.values())[:_MOST_WORDS]


def _look_up(spelling: str, matcher: Matcher) -> Word | None:
    terms = [stem(spelling)]
    repairs, trust = "", 1.0
    if is_cjk(spelling) and len(spelling) == 1:
        terms += vocabulary.terms_starting_with(spelling, 200)
    if not matcher.finds(any_of(terms)):
        terms, repairs, trust = _stand_ins(spelling, matcher), spelling, 0.8
        if not terms:
            return None
    if is_cjk(spelling) and _PARTICLES.intersection(spelling):
        trust = 0.4  # such a pair most often straddles two words
    count = matcher.count(any_of(terms))
    rarity = math.log(1 + (max(matcher.chunk_count - count, 0) + 0.5) / (count + 0.5))
    kin = [term for term in _kin(spelling, count) if term not in terms][:_MOST_STAND_INS]
    return Word(tuple(terms), tuple(kin), count, rarity * trust, repairs)


def _kin(spelling: str, count: int) -> list[str]:
    if not is_word(spelling) or len(spelling) < 4 or count > _TOO_COMMON_FOR_KIN:
        return []
    known = vocabulary.current()
    shortened = [spelling[:length] for length in range(3, len(spelling) - 3)]
    words = [word for word in shortened if word not in _FILLER and word in known]
    if count <= _SUSPICIOUSLY_RARE and len(spelling) > 4:
        words += [word for word, distance in known.resembling(spelling) if distance == 1][:2]
    return list(dict.fromkeys(map(stem, words + known.containing(spelling)[:40])))


def _stand_ins(spelling: str, matcher: Matcher) -> list[str]:
    """For a word that is not there: words that hold it, and words that it may be a slip for."""

    def present(candidates: list[str]) -> list[str]:
        found = (term for term in dict.fromkeys(candidates[:100]) if matcher.finds(any_of([term])))
        return list(islice(found, _MOST_STAND_INS))

    if is_cjk(spelling) or len(spelling) < 3:
        return []
    if not is_word(spelling):
        # A shortened hash is found, but one number never stands for another.
        is_hash = len(spelling) > 5 and not spelling.isdigit()
        return present(vocabulary.terms_starting_with(spelling, 100)) if is_hash else []
    known = vocabulary.current()
    holding_it = present([stem(word) for word in known.containing(spelling)])
    near = known.resembling(spelling) if len(spelling) > 3 and spelling.isalpha() else []
    slips = present([stem(word) for word, distance in near if distance == 1])
    if holding_it or slips:
        return list(dict.fromkeys(holding_it + slips))
    return present([stem(word) for word, _ in near])
