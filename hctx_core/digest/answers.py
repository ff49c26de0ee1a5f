"""The lines of a text that answer a call's own query. It needs no index, so that a hook can afford it."""

import math
import re
from collections import Counter

from hctx_core.digest.excerpt import Pick
from hctx_core.digest.rows import rows_of

_WORD = re.compile(r"[a-z\d]{3,40}|(?=([\u4e00-\u9fff]{2}))")  # Chinese has no spaces, so each pair counts
_FILLER = {"the", "and", "for", "what", "how", "does", "this", "that", "with", "from", "are", "about", "page"}
_STEM = 5  # letters, so that "retries" finds "retried"
_MOST_WORDS, _MOST_ANSWERS = 40, 10
_TOO_COMMON = 0.3  # a word in more than this share of the lines does not help to choose one
_FOLLOWING = 2  # lines after a match, which often hold the answer
_LEAD = 120  # characters of a long line before its match


def answering(lines: list[str], query: str) -> list[Pick]:
    """The lines with the query's rarest words, best first, each followed by the next few."""
    found = (word[1] or word[0] for word in _WORD.finditer(query.lower()))
    words = list(dict.fromkeys(word[:_STEM] for word in found if word not in _FILLER))[:_MOST_WORDS]
    if not words:
        return []
    rows = rows_of([Pick(*line) for line in enumerate(lines)])
    held = [[word for word in words if word in text] for text in (row.text.lower() for row in rows)]
    counts = Counter(word for row in held for word in row)
    weights = {word: math.log(len(rows) / n) for word, n in counts.items() if n <= _TOO_COMMON * len(rows)}
    scores = [sum(weights.get(word, 0) for word in row) for row in held]
    least = max(scores, default=0) / 2
    picks = []
    for at in sorted(range(len(rows)), key=lambda at: -scores[at])[:_MOST_ANSWERS]:
        if scores[at] <= least:
            break
        position, text, _ = rows[at]
        start = text.lower().find(max(held[at], key=lambda word: weights.get(word, 0))) - _LEAD
        picks.append(Pick(position, f"…{text[start:]}" if start > _LEAD else text))
        picks += [Pick(row.position, row.text) for row in rows[at + 1 : at + 1 + _FOLLOWING]]
    return picks
