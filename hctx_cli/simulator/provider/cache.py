"""The prefix cache that requests are billed through."""

from itertools import accumulate

from hctx_cli.simulator.provider.exchange import Piece, Prompt, Usage

MINIMUM_TOKENS = 1024
LOOK_BACK = 20  # how many positions before a mark Anthropic searches
HOUR = 3600


class PrefixCache:
    def __init__(self) -> None:
        self._lifetimes: dict[str, int] = {}
        self._expiries: dict[str, float] = {}

    def bill(self, prompt: Prompt, now: float) -> Usage:
        pieces = prompt.pieces
        # Both lists are indexed by the number of pieces in a prefix.
        keys = list(accumulate(pieces, lambda key, piece: piece.after(key), initial=prompt.model))
        sizes = list(accumulate((piece.tokens for piece in pieces), initial=0))
        marks = {
            length: seconds
            for length, piece in enumerate(pieces, 1)
            if (seconds := prompt.cache_seconds or piece.cache_seconds) and sizes[length] >= MINIMUM_TOKENS
        }
        held = [
            length for length, key in enumerate(keys) if key in self._expiries and self._expiries[key] >= now
        ]
        if prompt.cache_seconds:
            hit = max(held, default=0)
        else:
            reaches = [range(_earliest_searched(pieces, mark), mark + 1) for mark in marks]
            hit = max((length for length in held if any(length in reach for reach in reaches)), default=0)

        for length, seconds in marks.items():
            if length > hit or self._expiries.get(keys[length], -1) < now:
                self._lifetimes[keys[length]] = seconds
        for length in {*marks, *(length for length in held if length <= hit)}:
            self._expiries[keys[length]] = now + self._lifetimes[keys[length]]

        stored = max([hit, *marks]) if prompt.bills_cache_writes else hit
        stored_long = max([hit, *(length for length in marks if marks[length] >= HOUR)])
        return Usage(
            uncached=sizes[-1] - sizes[stored],
            read=sizes[hit],
            written=sizes[stored] - sizes[hit],
            written_for_an_hour=sizes[min(stored_long, stored)] - sizes[hit],
        )


def _earliest_searched(pieces: list[Piece], mark: int) -> int:
    """A run of calls, or of results, counts as one position."""
    positions = 1
    for length in range(mark - 1, 0, -1):
        kind = pieces[length].kind
        if kind not in ("call", "result") or pieces[length - 1].kind != kind:
            positions += 1
        if positions > LOOK_BACK:
            return length + 1
    return 1
