"""Reading a question: which of its words count, how much, and what else may stand for each."""

import math
import re
from dataclasses import dataclass
from itertools import islice

from hctx_core.search import vocabulary
from hctx_core.search.scope import Matcher, any_of
from hctx_core.search.terms import Terms, is_cjk, is_word, spellings, stem
from hctx_core.text import to_bytes

LONGEST_QUERY = 2000
_MOST_WORDS = 64
_MOST_STAND_INS = 8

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


@dataclass(frozen=True)
class Word:
    terms: tuple[str, ...]  # its own, or its repairs if it is not in the index
    longer: tuple[str, ...]  # words that hold it, such as "authentication" for "auth"
    chunk_count: int
    weight: float
    repairs: str = ""  # the spelling that was not found


@dataclass(frozen=True)
class Query:
    text: str
    words: list[Word]
    sequence: list[str]  # every term in the order typed


def read_query(text: str, matcher: Matcher) -> Query:
    text = text.strip()[:LONGEST_QUERY]
    words = (_look_up(spelling, matcher) for spelling in _telling_spellings(text))
    sequence = Terms().of(to_bytes(text)).split()[:_MOST_WORDS]
    if len(sequence) > 1 and is_cjk(sequence[-1]) and sequence[-2][1:] == sequence[-1]:
        sequence.pop()  # in the text, the Chinese may go on
    return Query(text, [word for word in words if word], sequence)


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
    longer: list[str] = []
    repairs, trust = "", 1.0
    if is_cjk(spelling) and len(spelling) == 1:
        terms += vocabulary.terms_starting_with(spelling, 200)
    if not matcher.finds(any_of(terms)):
        terms, repairs, trust = _stand_ins(spelling, matcher), spelling, 0.8
        if not terms:
            return None
    elif is_word(spelling) and len(spelling) > 3:
        holding_it = dict.fromkeys(map(stem, vocabulary.current().containing(spelling)[:40]))
        longer = [term for term in holding_it if term != terms[0]][:_MOST_STAND_INS]
    if is_cjk(spelling) and _PARTICLES.intersection(spelling):
        trust = 0.4  # such a pair most often straddles two words
    count = matcher.count(any_of(terms))
    rarity = math.log(1 + (max(matcher.chunk_count - count, 0) + 0.5) / (count + 0.5))
    return Word(tuple(terms), tuple(longer), count, rarity * trust, repairs)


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
