"""One run's bill, through a prefix cache."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from hctx_addons.engine import HOUR
from hctx_core.index.activity import Point
from hctx_core.pricing.usage import Prices, Usage


class Layer(NamedTuple):
    """A stretch of a prompt. While its key stays the same, only its end changes, so the rest is cached."""

    key: Hashable
    tokens: int
    lifetime: int  # seconds in the cache


class Cache:
    def __init__(self, bills_writes: bool) -> None:
        self._bills_writes = bills_writes
        self._held: list[Layer] = []
        self._time = 0.0

    def usage(self, layers: list[Layer], time: float, output: int) -> Usage:
        read = 0
        for held, layer in zip(self._held, layers, strict=False):
            if held.key != layer.key or time - self._time > held.lifetime:
                break
            read += min(held.tokens, layer.tokens)
        self._held, self._time = layers, time
        total = sum(layer.tokens for layer in layers)
        if not self._bills_writes:
            return Usage(total, read, output=output)
        for_an_hour = sum(layer.tokens for layer in layers if layer.lifetime == HOUR)
        return Usage(total, read, total - read, max(0, for_an_hour - read), output)


@dataclass
class Bill:
    cost: float = 0  # in plain input tokens
    dollars: float = 0  # of the requests with a list price
    unpriced: float = 0  # the part of `cost` that has no list price
    peak: int = 0
    compactions: int = 0  # those that the client made by itself
    folds: int = 0
    points: list[Point] = field(default_factory=list)

    def charge(self, usage: Usage, prices: Prices, times: float = 1) -> None:
        cost = prices.units(usage) * times
        self.cost += cost
        self.dollars += cost * (prices.dollars or 0) / 1e6
        if prices.dollars is None:
            self.unpriced += cost

    def share_of(self, other: "Bill") -> float:
        """By money, so that an expensive model counts for more; by tokens if no price is known."""
        if other.dollars:
            return self.dollars / other.dollars
        return self.cost / other.cost if other.cost else 1

    def add(self, other: "Bill") -> None:
        self.cost += other.cost
        self.dollars += other.dollars
        self.unpriced += other.unpriced
        self.peak = max(self.peak, other.peak)
        self.compactions += other.compactions
        self.folds += other.folds
