"""When to fold, and where to cut.

Old steps cost rent: a cache read with every request. A fold has a price: all behind it is cached anew.
Together they cost least if we fold whenever one request's rent reaches a certain level. The steps that become
foldable next are already known, so we also wait for a big one that a fold now would cache again.
A conversation may end before a fold has paid for itself, and a young one is the likeliest to.
"""

import math
from typing import NamedTuple

from hctx_addons.engine.history.history import History
from hctx_addons.engine.history.pins import NeverFold, pinned_steps

FIVE_MINUTES, HOUR = 300, 3600


class Profile(NamedTuple):
    kept_steps: int
    thrift: float  # how much likelier to be quoted a file's text must be to stay in view


PROFILES = {"aggressive": Profile(7, 4.0), "balanced": Profile(10, 1.0), "careful": Profile(60, 0.6)}
SHORT_HISTORY = 30_000  # bytes; a conversation under this is left alone
SMALLEST_GAIN = 12_000  # bytes
_SMALLEST_FREE_GAIN = 1000  # the same where the cache has expired
_FULL_WORKING_SET = 60_000  # bytes that a fold may add to what it keeps
SUMMARY_SHARE = 0.12  # of what it stands for, roughly
# We wait for this multiple of the rent at which a fold breaks even, since after a fold the working set grows
# again and the model has more to look up. The second is for a fold that also drops the model's reasoning.
_PATIENT, _MORE_PATIENT = 1.1, 1.3
_GROWTH_STEPS = 100  # the latest steps, whose mean size we expect of the next
# The measured rate of cache expiries starts at zero and so runs low. It counts this many times.
_EXPIRY_WEIGHT = 1.5
# A new conversation has about this many steps ahead of it, and each step that it lasts promises more.
_USUAL_LENGTH, _MORE_FOR_EACH_STEP = 36, 0.6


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
    expiry_rate: float = 0.0  # of requests that find the cache expired, and so fold for free
    thinks_manually: bool = False
    binds_thinking: bool = False
    drops_reasoning: bool = False  # the provider does so itself, behind a prefix that has changed
    only_to_fit: bool = False  # tokens cost this user nothing
    leeway: float = math.inf  # the most that a fold may cost
    paused: bool = False
    never_fold: NeverFold = NeverFold()


class Forwarded(NamedTuple):
    """How the history is forwarded now."""

    cut: int
    size: int
    added: int  # file text that we added to results, which a fold drops
    carried: int  # what a fold writes anew besides the steps that it keeps, such as the working set
    first_carried: int = 0  # the working set that a first fold would bring


def ending_rate(length: int) -> float:
    """The chance that a conversation of so many steps ends with the next."""
    return 1 / (_USUAL_LENGTH + _MORE_FOR_EACH_STEP * length)


def next_cut(history: History, now: Forwarded, terms: Terms) -> int | None:
    """The step before which to fold, or None."""
    forced = now.size > terms.room
    if terms.only_to_fit and not forced:
        return None
    cut = _fitting_cut(history, now, terms) if forced else _usual_cut(history, terms)
    if cut <= now.cut or _open_round_is_bound(history, terms):
        return None
    if forced:
        return cut
    gain = _gain(history, now.cut, cut, terms) - now.first_carried
    least = _SMALLEST_FREE_GAIN if terms.cache_is_cold else SMALLEST_GAIN
    if gain < least or history.total_size() < SHORT_HISTORY:
        return None
    if terms.cache_is_cold or now.size > terms.cheap_room >= now.size - gain + SMALLEST_GAIN:
        return cut
    if (now.size - gain + _FULL_WORKING_SET) * (terms.write - terms.read) > terms.leeway:
        return None
    return None if _pays_to_wait(history, now, cut, gain, terms) else cut


def _pays_to_wait(history: History, now: Forwarded, cut: int, gain: float, terms: Terms) -> bool:
    """Whether a fold some steps from now costs less, if the steps to come are of the usual size."""
    recent = min(history.length, _GROWTH_STEPS)
    growth = history.size(history.length - recent, history.length) / recent
    premium, rent_of_byte = terms.write - terms.read, (1 - SUMMARY_SHARE) * terms.read
    if premium <= 0 or rent_of_byte <= 0:
        return premium > 0
    price = ((history.length - cut) * growth + now.carried + now.first_carried) * premium
    interrupts = (terms.binds_thinking or terms.drops_reasoning) and history.turn_start() < history.length
    break_even = math.sqrt(2 * price * growth * rent_of_byte) * (_MORE_PATIENT if interrupts else _PATIENT)
    # Waiting may spare us the price: the cache may expire, or the conversation end.
    break_even += price * (terms.expiry_rate * _EXPIRY_WEIGHT + ending_rate(history.length))
    rent, loss = (gain + now.added) * terms.read, 0.0
    for step in range(cut, history.length):
        size = history.size(step, step + 1)
        loss += rent - break_even + (growth - size) * premium
        if loss < 0:
            return True
        rent += size * rent_of_byte
    # From there on the rent rises evenly, and each request gains until it breaks even.
    return loss < max(0.0, break_even - rent) ** 2 / (2 * growth * rent_of_byte)


def _gain(history: History, first: int, end: int, terms: Terms) -> float:
    if end <= first:
        return 0.0
    pinned = pinned_steps(history, first, end, terms.never_fold)
    foldable = history.size(first, end) - sum(history.size(step, step + 1) for step in pinned)
    return foldable * (1 - SUMMARY_SHARE)


def _usual_cut(history: History, terms: Terms) -> int:
    cut, turn_start = history.length - terms.kept_steps, history.turn_start()
    # A closing reply sums up the steps before it. What follows a tool's result may be a mere notice.
    if turn_start and not history.result_marks(turn_start - 1, turn_start):
        cut = max(cut, turn_start - math.ceil(terms.kept_steps / 2))
    if terms.thinks_manually and cut > turn_start:
        # What follows our summary opens the turn, and must start with thinking.
        thinking = (
            step for step in range(cut, turn_start, -1) if history.entries_of(step, step + 1)[0].thinking_size
        )
        return next(thinking, turn_start)
    return cut


def _fitting_cut(history: History, now: Forwarded, terms: Terms) -> int:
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
