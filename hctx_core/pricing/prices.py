"""A model's window and prices: the user's overrides, then two data packages.

`genai-prices` knows most sellers, and windows. `model-prices` adds the list prices of Qwen, MiMo and Doubao.
"""

import math
import re
import time
from collections import defaultdict
from datetime import UTC, datetime
from functools import cache, lru_cache
from statistics import median_low
from typing import NamedTuple

import model_prices
from genai_prices.data import providers
from genai_prices.types import ModelInfo, TieredPrices

from hctx_core.config import Config
from hctx_core.pricing.models import UNKNOWN_WINDOW, asks_for_a_million, known_window, plain_name
from hctx_core.pricing.providers import provider_at
from hctx_core.pricing.usage import Prices

# Dollars for a million tokens of each kind, by the prompt size above which they apply.
type _Rates = dict[int, dict[str, float]]

# Whose list price applies when the host is a gateway that we do not know.
_MAKERS = ("anthropic", "openai", "google", "deepseek", "moonshotai", "zai", "zhipuai", "minimax", "x-ai")
_OVERRIDES = {
    "inputPrice": "input",
    "outputPrice": "output",
    "cacheReadPrice": "cache_read",
    "cacheWritePrice": "cache_write",
}
_KINDS = tuple(_OVERRIDES.values())


class Tier(NamedTuple):
    start: int  # a longer prompt is billed whole at these prices
    prices: Prices


class Tariff(NamedTuple):
    window: int = UNKNOWN_WINDOW
    prices: Prices = Prices()
    tiers: tuple[Tier, ...] = ()  # the dearest last

    def prices_at(self, tokens: int) -> Prices:
        return next((tier.prices for tier in reversed(self.tiers) if tokens > tier.start), self.prices)

    def tier_start_near(self, tokens: int) -> int | None:
        """The rise in price that matters to a prompt of about this size."""
        starts = (tier.start for tier in self.tiers)
        return min(starts, key=lambda start: abs(math.log(start / max(1, tokens))), default=None)


def tariff_of(model: str, origin: str, config: Config) -> Tariff:
    """`origin` is the provider's scheme and host."""
    return _tariff_in(int(time.time() // 60), model, origin, config)


@lru_cache(maxsize=64)
def _tariff_in(minute: int, model: str, origin: str, config: Config) -> Tariff:
    """Every request asks. An answer holds only for its minute, since some prices go by the time of day."""
    answering = provider_at(origin).model_behind(model)
    overrides = {plain_name(name): own for name, own in config.named("models").items()}
    override = overrides.get(plain_name(answering)) or overrides.get(plain_name(model), {})
    info = _look_up(answering, origin)
    rates = _sellers_rates(info) if info else _makers_rates(plain_name(answering))
    own = {kind: override[key] for key, kind in _OVERRIDES.items() if key in override}
    base, *tiers = (Tier(start, _prices(rates[start] | own)) for start in sorted(rates))
    window = override.get("window") or _window(answering, info)
    return Tariff(window, base.prices, () if "input" in own else tuple(tiers))


@lru_cache(maxsize=256)
def _look_up(model: str, origin: str) -> ModelInfo | None:
    sellers = [provider for provider in providers if re.match(provider.api_pattern, origin)]
    sellers += [provider for maker in _MAKERS for provider in providers if provider.id == maker]
    spellings = (model.lower().removesuffix("[1m]"), plain_name(model))
    return next(filter(None, (seller.find_model(name) for seller in sellers for name in spellings)), None)


def _sellers_rates(info: ModelInfo) -> _Rates:
    listed = info.get_prices(datetime.now(UTC))
    given = {kind: rate for kind in _KINDS if (rate := getattr(listed, f"{kind}_mtok", None)) is not None}
    tiered = given.get("input")
    starts = [tier.start for tier in tiered.tiers] if isinstance(tiered, TieredPrices) else []

    def dollars(kind: str, start: int) -> float:
        rate = given[kind]
        if not isinstance(rate, TieredPrices):
            return float(rate)
        return float(next((tier.price for tier in reversed(rate.tiers) if tier.start <= start), rate.base))

    return {start: {kind: dollars(kind, start) for kind in given} for start in (0, *starts)}


@lru_cache(maxsize=256)
def _makers_rates(name: str) -> _Rates:
    """Only under the model's own name: a shorter one may be another model's."""
    if not (model_prices.resolve(name, strict=True) and (listed := model_prices.rates(name))):
        return {0: {}}

    def stated(rates: object) -> dict[str, float]:
        return {kind: rate for kind in _KINDS if (rate := getattr(rates, kind)) is not None}

    return {0: stated(listed)} | {tier.above: stated(listed) | stated(tier) for tier in listed.tiers}


def _prices(rates: dict[str, float]) -> Prices:
    base = rates.get("input")
    if not base:
        return Prices(dollars=base)
    fields = {"cache_read": "read", "cache_write": "write", "output": "output"}
    multiples = {field: rates[kind] / base for kind, field in fields.items() if kind in rates}
    return Prices(base, write=1.0)._replace(**multiples)


def _window(model: str, info: ModelInfo | None) -> int:
    if asks_for_a_million(model):
        return 1_000_000
    listed = (info and info.context_window) or _usual_windows().get(plain_name(model))
    return listed or known_window(model) or UNKNOWN_WINDOW


@cache
def _usual_windows() -> dict[str, int]:
    """For each model, the window that most of its sellers reach."""
    offered = defaultdict(list)
    for model in (model for provider in providers for model in provider.models):
        if model.context_window:
            offered[plain_name(model.id)].append(model.context_window)
    return {name: median_low(windows) for name, windows in offered.items()}
