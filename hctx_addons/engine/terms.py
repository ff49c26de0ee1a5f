"""The terms that a fold is scheduled under, from the model's tariff and what we know of its cache."""

import math

from hctx_addons.engine.history.pins import NeverFold
from hctx_addons.engine.schedule import FIVE_MINUTES, HOUR, PROFILES, Terms
from hctx_addons.engine.state import Reading, State
from hctx_core.config import Config
from hctx_core.index import ledger
from hctx_core.pricing import models
from hctx_core.pricing.usage import HOUR_WRITE

# The client compacts if the last request and the step after it come near the window. So we leave room for a
# step of twice the size of any lately, and of at least so many tokens.
_NEXT_STEP, _STEPS_LATELY = 7000, 50
_FEW_STEPS = 10
_PAUSE_MEMORY = 100  # requests over which the rate of pauses is averaged
_PAUSELESS_START = 20  # requests with no pause that are assumed before the first, to steady the early rate
# Above this rate, writing the newest steps again after each pause costs more than the hour's premium saves.
_RARE_PAUSES = 0.05
# With cache reads below this price, a fold takes so many steps to pay for itself that the conversation often
# ends first. There a fold must be affordable at once: the bill stays within this multiple of going direct.
_CHEAP_READ, _MOST_BILL = 0.021, 1.02


def pause_rate(reading: Reading) -> float:
    before = reading.before
    if before.time is None or reading.history.length <= before.length:
        return before.pause_rate
    paused = 1 if FIVE_MINUTES < reading.request.time - before.time <= HOUR else 0
    memory = min(_PAUSE_MEMORY, _PAUSELESS_START + reading.history.length)
    return before.pause_rate + (paused - before.pause_rate) / memory


def lifetimes(reading: Reading, state: State) -> tuple[int, int] | None:
    """How long to cache the summaries, and the steps behind them. None where we set no marks."""
    request, caching = reading.request, reading.caching
    if not (caching.marked and caching.lifetime) or state.marks_refused:
        return None
    if request.wire.name == "responses" and (request.caller.subscription or request.provider.plan):
        return None  # their endpoints document no marks
    if request.wire.name != "anthropic" or not models.is_claude(request.answering_model):
        return caching.lifetime, caching.lifetime
    # Only a user who pays by the token gains from the shorter lifetime.
    short = request.caller.anthropic_key and state.pause_rate < _RARE_PAUSES
    return HOUR, FIVE_MINUTES if short else caching.lifetime


def before_first_fold(
    chosen: tuple[int, int] | None, reading: Reading, config: Config
) -> tuple[int, int] | None:
    """Before a fold we only ever shorten the client's lifetime: a short history is cheap to write again."""
    is_shorter = chosen is not None and chosen[1] != reading.caching.lifetime
    return chosen if is_shorter and not config["compression.paused"] else None


def leeway_after(state: State, cost: float, direct_cost: float) -> float:
    return state.leeway + direct_cost * _MOST_BILL - cost


def terms_for(reading: Reading, config: Config) -> Terms:
    request, tariff, caching, before = reading.request, reading.tariff, reading.caching, reading.before

    def room(tokens: float) -> int:
        return int(tokens / before.tokens_per_byte) - request.fixed_size + reading.folded_size

    window, prices = reading.client_window, tariff.prices
    usable = max(window * 0.6, min(window * 0.8, window - models.COMPACTION_MARGIN - _next_step(reading)))
    _, lifetime = lifetimes(reading, before) or (None, caching.lifetime)
    return Terms(
        *PROFILES[config["profile"]],
        read=prices.read,
        write=HOUR_WRITE if caching.marked and (lifetime or 0) >= HOUR else prices.write,
        cache_is_cold=_is_cold(reading) or _is_mostly_new(reading),
        room=max(1, room(usable)),
        cheap_room=room((tariff.tier_start_near(before.input_tokens) or window) * 0.95),
        expiry_rate=before.pause_rate if lifetime == FIVE_MINUTES else 0.0,
        thinks_manually=request.wire.thinks_manually(request.body),
        binds_thinking=models.binds_thinking(request.answering_model) or before.thinking_from > 0,
        drops_reasoning=models.is_newer_gpt(request.answering_model),
        only_to_fit=request.provider.counts_requests,
        leeway=before.leeway / before.tokens_per_byte if prices.read < _CHEAP_READ else math.inf,
        paused=config["compression.paused"],
        never_fold=NeverFold(*(tuple(config[f"compression.neverFold.{kind}"]) for kind in NeverFold._fields)),
    )


def _next_step(reading: Reading) -> float:
    history = reading.history
    lately = range(max(0, history.length - _STEPS_LATELY), history.length)
    largest = max((history.size(step, step + 1) for step in lately), default=0)
    return max(_NEXT_STEP, 2 * largest * reading.before.tokens_per_byte)


def _is_mostly_new(reading: Reading) -> bool:
    """Whether most of the history is new to the cache, as when the client has changed an old step."""
    history, before = reading.history, reading.before
    if history.length - before.length <= _FEW_STEPS:
        return False
    return history.size(before.length, history.length) * before.tokens_per_byte > before.input_tokens


def _is_cold(reading: Reading) -> bool:
    request, before = reading.request, reading.before
    if before.time is None or before.model != request.model:
        return True
    pause = request.time - before.time
    if pause <= FIVE_MINUTES:
        return False
    if lifetime := max(before.lifetime or 0, request.provider.cache_lifetime(request.model)):
        return pause > lifetime
    observed = ledger.observed_lifetime(request.origin, request.model)
    return observed is not None and pause >= observed
