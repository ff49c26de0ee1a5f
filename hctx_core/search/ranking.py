"""The order of the findings: by their chunks, their best lines, who speaks and in which conversation."""

from collections import Counter
from collections.abc import Container

from hctx_core.search.findings import Finding

# A line with all the query's words scores 1. The first candidate gets this much more, and the ninth half.
_FIRST_PLACE, _HALF_AT_PLACE = 0.3, 8
# The model's replies hold its conclusions. Its thinking also holds rejected ideas, and its calls quote files.
_BY_SPEAKER = {"assistant": 1.1, "assistant, thinking": 0.8, "call": 0.8}
_CURRENT_CONVERSATION = 1.6  # most questions are about the work in hand
_SAME_SOURCE = 0.85  # so that the passages of one file or command do not crowd out all others


def best_first(findings: list[Finding], current: Container[str]) -> list[Finding]:
    """They come in the order of their chunks. `current` has the references of the current conversation."""
    worths = {}
    for place, finding in enumerate(findings):
        worth = finding.passage.score + _FIRST_PLACE / (1 + place / _HALF_AT_PLACE)
        worth *= _BY_SPEAKER.get(finding.speaker, 1)
        worths[place] = worth * _CURRENT_CONVERSATION if finding.ref in current else worth
    better_ones = Counter[str]()
    for place in sorted(worths, key=lambda place: -worths[place]):
        if source := findings[place].holding.source:
            worths[place] *= _SAME_SOURCE ** min(better_ones[source], 3)
            better_ones[source] += 1
    return [findings[place] for place in sorted(worths, key=lambda place: -worths[place])]
