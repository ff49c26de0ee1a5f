"""How many tokens a recording's requests had going direct, also where it was recorded behind the proxy."""

from itertools import pairwise
from typing import NamedTuple

from hctx_cli.replay.transcripts.recording import Turn
from hctx_core import home
from hctx_core.index import ledger

# For a transcript that records no usage.
TOKENS_PER_BYTE, _FIXED_TOKENS = 1 / 3, 15_000
_SMALLEST_FOLD = 2000  # tokens


class Fit(NamedTuple):
    per_byte: float  # tokens for each byte of history
    fixed: int  # tokens of what a transcript leaves out: the system prompt and the tools
    was_folded: bool = False  # it was recorded behind the proxy, so its usage is not the bill without us


def fit(turns: list[Turn], sizes: list[int]) -> Fit:
    """`sizes` are the bytes of each turn's history. Only the turns before a first fold tell the ratio."""
    reported = [(turn, size) for turn, size in zip(turns, sizes, strict=True) if turn.input_tokens]
    if not reported:
        return Fit(TOKENS_PER_BYTE, _FIXED_TOKENS)
    unfolded = reported[: _first_fold(reported)]
    first, first_size = min(unfolded, key=lambda each: each[1])
    growth = sum(size - first_size for _, size in unfolded)
    grown = sum(turn.input_tokens - first.input_tokens for turn, _ in unfolded)
    ratio = min(0.8, max(0.15, grown / growth if growth else TOKENS_PER_BYTE))
    # Folded definitions leave no trace in a transcript. The ledger has what the request would have been.
    direct = ledger.direct_input_of(first.time, first.input_tokens) if home.index_file().exists() else None
    fixed = max(0, round((direct or first.input_tokens) - first_size * ratio))
    return Fit(ratio, fixed, was_folded=len(unfolded) < len(reported) or direct is not None)


def _first_fold(reported: list[tuple[Turn, int]]) -> int:
    """The first turn whose history grew while its tokens fell. A client that clears results looks alike."""
    for at, ((earlier, earlier_size), (later, later_size)) in enumerate(pairwise(reported), 1):
        is_comparable = (later.compaction, later.model) == (earlier.compaction, earlier.model)
        drop = earlier.input_tokens - later.input_tokens
        if (
            is_comparable
            and later_size > earlier_size
            and drop > max(_SMALLEST_FOLD, earlier.input_tokens / 10)
        ):
            return at
    return len(reported)
