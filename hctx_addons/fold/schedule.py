"""When to fold, and where to cut.

Old steps cost rent: a cache read with every request. A fold has a price: all behind it is cached anew.
We fold when the rent paid since the last fold reaches that price.
"""

from typing import NamedTuple

from hctx_addons.fold.history import History
from hctx_addons.fold.pins import NeverFold, pinned_steps

FIVE_MINUTES, HOUR = 300, 3600


class Profile(NamedTuple):
    kept_steps: int
    thrift: float  # how much likelier to be quoted a file's text must be to stay in view


PROFILES = {"aggressive": Profile(6, 3.0), "balanced": Profile(10, 1.0), "careful": Profile(60, 0.6)}
SHORT_HISTORY = 60_000  # bytes; a conversation under this is left alone
SMALLEST_GAIN = 12_000  # bytes
SUMMARY_SHARE = 0.12  # of what it stands for, roughly
# Shares of the price at which we fold. Above 1, since the working set tends to grow again after a fold.
_PATIENT, _EAGER = 1.2, 0.85


class Caching(NamedTuple):
    marked: bool = False  # the client says what to cache, and so may we
    lifetime: int | None = None  # seconds, where the provider documents it


class Terms(NamedTuple):
    """Sizes are bytes that the model reads. Prices are multiples of the input price."""

    kept_steps: int
    thrift: float
    read: float
    write: float
    cache_is_cold: bool
    room: int  # the history must stay below this, or the client compacts
    cheap_room: int  # and should stay below this, where a dearer price tier starts
    thinks_manually: bool = False
    binds_thinking: bool = False
    paused: bool = False
    never_fold: NeverFold = NeverFold()


class Standing(NamedTuple):
    """How the history is forwarded now."""

    cut: int
    size: int
    added: int  # file text that we added to results, which a fold drops
    carried: int  # what a fold writes anew besides the steps that it keeps, such as the working set


def rent_due(history: History, now: Standing, terms: Terms) -> float:
    """What one more request pays for steps that could be folded."""
    return (now.added + _gain(history, now.cut, history.length - terms.kept_steps, terms)) * terms.read


def next_cut(history: History, now: Standing, rent: float, terms: Terms) -> int | None:
    """The step before which to fold, or None. `rent` is what has been paid since the last fold."""
    forced = now.size > terms.room
    cut = _fitting_cut(history, now, terms) if forced else _usual_cut(history, terms)
    if cut <= now.cut or _open_round_is_bound(history, terms):
        return None
    gain = _gain(history, now.cut, cut, terms)
    if forced:
        return cut
    if gain < SMALLEST_GAIN or history.total_size() < SHORT_HISTORY:
        return None
    if terms.cache_is_cold or now.size > terms.cheap_room >= now.size - gain + SMALLEST_GAIN:
        return cut
    rewritten = history.size(cut, history.length) + now.carried + history.size(now.cut, cut) * SUMMARY_SHARE
    price = rewritten * (terms.write - terms.read)
    # A fold at the start of a turn costs the model none of the reasoning that it is in the middle of.
    eager = terms.binds_thinking and history.turn_start() == history.length
    return cut if rent >= price * (_EAGER if eager else _PATIENT) else None


def _gain(history: History, first: int, end: int, terms: Terms) -> float:
    if end <= first:
        return 0.0
    pinned = pinned_steps(history, first, end, terms.never_fold)
    foldable = history.size(first, end) - sum(history.size(step, step + 1) for step in pinned)
    return foldable * (1 - SUMMARY_SHARE)


def _usual_cut(history: History, terms: Terms) -> int:
    cut, turn_start = history.length - terms.kept_steps, history.turn_start()
    if terms.thinks_manually and cut > turn_start:
        # What follows our summary opens the turn, and must start with thinking.
        thinking = (
            step for step in range(cut, turn_start, -1) if history.entries_of(step, step + 1)[0].thinking_size
        )
        return next(thinking, turn_start)
    return cut


def _fitting_cut(history: History, now: Standing, terms: Terms) -> int:
    """Keep as many steps as leave room to go on, and always the newest: the model has not seen it yet."""
    cut = max(now.cut, _usual_cut(history, terms))
    while cut < history.length - 1 and now.size - _gain(history, now.cut, cut, terms) > terms.room * 0.75:
        cut += 1
    return cut


def _open_round_is_bound(history: History, terms: Terms) -> bool:
    """Manual thinking needs the open round's block, and a fold would void it."""
    if not (terms.thinks_manually and terms.binds_thinking):
        return False
    return any(entry.thinking_size for entry in history.entries_of(history.turn_start(), history.length))
