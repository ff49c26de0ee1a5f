"""The lines worth keeping of an output too long to weigh whole. It is read once, in bounded memory."""

from collections import deque
from collections.abc import Container, Iterable
from itertools import batched
from typing import NamedTuple

from hctx_core.digest.excerpt import Pick
from hctx_core.digest.signs import Sign, sign_of
from hctx_core.digest.terminal import clean
from hctx_core.text import to_bytes

WHOLE_CHARACTERS, WHOLE_LINES = 4_000_000, 50_000

_BATCH = 512
_KEPT_AT_START, _KEPT_AT_END = 200, 2000
_MOST_NEW, _MOST_FAILURES, _MOST_REMEMBERED = 2000, 300, 50_000
_AROUND_A_FAILURE = 15
_WITHOUT_DIGITS = str.maketrans("", "", "0123456789")
_WITHOUT_HEX_DIGITS = str.maketrans("", "", "0123456789abcdef")


class Sample(NamedTuple):
    lines: list[Pick]
    total: int  # lines of the output
    size: int  # bytes


def sample_of(lines: Iterable[str], wanted: Container[int] = ()) -> Sample:
    """All lines if there are not too many. Else both ends, failures, and the first of each pattern."""
    start: list[str] = []
    end: deque[tuple[int, str]] = deque(maxlen=_KEPT_AT_END)
    kept: dict[int, str] = {}
    seen: set[str] = set()
    count = size = new = failures = 0
    for batch in batched(lines, _BATCH):
        bare = [line.removesuffix("\n") for line in batch]
        joined = "\n".join(bare)
        if size <= WHOLE_CHARACTERS and count <= WHOLE_LINES:
            start += bare
        # Ids make every line new. Once only failures are still kept, the letters of ids need not count.
        patterns = joined.translate(_WITHOUT_DIGITS if new < _MOST_NEW else _WITHOUT_HEX_DIGITS).split("\n")
        if len(seen) > _MOST_REMEMBERED:
            seen.clear()
        # Most batches hold nothing new, which one set operation shows.
        for at, pattern in enumerate(patterns) if not seen.issuperset(patterns) else ():
            if pattern in seen:
                continue
            seen.add(pattern)
            if failures < _MOST_FAILURES and sign_of(clean(bare[at]).strip()) > Sign.WARNING:
                first = max(at - _AROUND_A_FAILURE, 0)
                kept.update(enumerate(bare[first : at + _AROUND_A_FAILURE], count + first))
                failures += 1
            elif new < _MOST_NEW:
                kept[count + at] = bare[at]
                new += 1
        if wanted:
            kept.update((at, line) for at, line in enumerate(bare, count) if at in wanted)
        end.extend(enumerate(bare, count))
        count, size = count + len(bare), size + len(to_bytes(joined)) + 1
    kept |= dict(enumerate(start if len(start) == count else start[:_KEPT_AT_START])) | dict(end)
    return Sample([Pick(at, clean(kept[at])) for at in sorted(kept)], count, size)
