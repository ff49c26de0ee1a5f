"""Finding the chunks that are worth reading: several rankings, fused by rank."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate

from hctx_core.search.query import Query, Word
from hctx_core.search.scope import Matcher, any_of

# BM25 costs time for each matching chunk, and words that are everywhere tell chunks apart badly. So the
# rarest words choose the chunks; where every word is common, the newest chunks with all of them are ranked.
_SCORED_CHUNKS = 4000
_SCORED_IF_ALL_COMMON = 1000
# More chunks are read than shown, since their lines may change the order. A longer query gets more of them.
_LEAST_SPARE, _MOST_SPARE, _SPARE_PER_WORD = 11, 30, 4


def fuse(rankings: Iterable[tuple[float, list[int]]], steepness: float) -> list[int]:
    """Reciprocal rank fusion of weighted rankings. The lower `steepness`, the more the first places count."""
    scores: defaultdict[int, float] = defaultdict(float)
    for weight, ranking in rankings:
        for place, chunk_id in enumerate(ranking):
            scores[chunk_id] += weight / (steepness + place)
    return sorted(scores, key=lambda chunk_id: -scores[chunk_id])


def candidates(query: Query, matcher: Matcher, wanted: int) -> list[int]:
    words = sorted(query.words, key=lambda word: word.chunk_count)
    if not words:
        return []
    most = wanted + max(_LEAST_SPARE, min(_SPARE_PER_WORD * len(words), _MOST_SPARE), wanted // 2)
    totals = accumulate(word.chunk_count for word in words)
    rare = [word for word, total in zip(words, totals, strict=True) if total <= _SCORED_CHUNKS]
    scored = max(_SCORED_CHUNKS if rare else _SCORED_IF_ALL_COMMON, most)

    with_all = []
    if len(words) > 1:
        with_all = matcher.best(" AND ".join(any_of(word.terms) for word in words), most, scored)
    # The answer to a long question often lacks one of its words, so chunks with any of them count too.
    # For a query of two words, they count only if too few chunks have both.
    settled = len(words) == 2 and len(with_all) >= wanted
    with_any = matcher.best(_any_word(rare), most, scored) if rare and not settled else []
    if len(rare) < len(words) and len({*with_any, *with_all}) < most and not settled:
        with_any += [found for found in matcher.best(_any_word(words), most, scored) if found not in with_any]
    rankings = [(1.0, with_any), (1.0, with_all)]

    if len(query.sequence) > 1:
        rankings.append((1.0, matcher.newest(any_of([" ".join(query.sequence)]), most // 2)))
    if rare and any(word.kin for word in words):
        loosely = " AND ".join(any_of(word.terms + word.kin) for word in words)
        rankings.append((0.5, matcher.best(loosely, most // 2, _SCORED_IF_ALL_COMMON)))
    return fuse(rankings, steepness=10)[:most]


def _any_word(words: list[Word]) -> str:
    return any_of(term for word in words for term in word.terms)
