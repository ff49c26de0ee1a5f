"""What is remembered of a conversation between two requests, and a request together with that."""

import os
from dataclasses import dataclass
from typing import NamedTuple

from hctx_addons.engine.history.history import History
from hctx_addons.engine.request import ModelRequest
from hctx_addons.engine.schedule import Caching
from hctx_core.pricing import models
from hctx_core.pricing.prices import Tariff


class Shrunk(NamedTuple):
    """A result that we digested when it was new."""

    step: int
    place: int  # among the results of that step
    mark: str  # the result's hash
    ref: str  # of its replacement


@dataclass(frozen=True)
class State:
    """Only an `Attempt` makes the next one. The fields' names are the stored format."""

    fold_ref: str | None = None
    conversation: str = ""
    length: int = 0  # steps
    model: str = ""
    shrunk: tuple[Shrunk, ...] = ()
    kept_whole: tuple[str, ...] | None = None  # tools, beside the everyday ones; None folds no definition
    # The provider's cache.
    time: float | None = None
    lifetime: int | None = None
    pause_rate: float = 0.0  # of requests that came after a pause of five minutes to an hour
    input_tokens: int = 0
    tokens_per_byte: float = 1 / 2.8
    # Forms that the provider refused, while it took a plainer one.
    marks_refused: bool = False
    definitions_refused: bool = False
    thinking_from: int = 0
    alternates: bool = False
    unfolded_until: int = 0
    accepted_form: str = ""  # the outline of the last one
    window: int = 0  # as a refusal taught it
    # The same conversation as it would have gone without us.
    direct_tokens: int = 0
    size: int = 0  # bytes of history that `direct_tokens` covers
    # Input tokens that we may still spend before our bill is too far above the direct one.
    leeway: float = 0.0


def new_conversation_id() -> str:
    return os.urandom(8).hex()


class Reading(NamedTuple):
    """A request that we understand, with its conversation as it stood."""

    request: ModelRequest
    tariff: Tariff
    caching: Caching
    history: History  # with our hidden rounds in it
    before: State = State()
    hidden_size: int = 0  # bytes of the history that the client does not have
    folded_size: int = 0  # bytes that are folded out of its tools' definitions

    @property
    def is_bound_to_our_tools(self) -> bool:
        """Whether its thinking is signed over our short definitions, and so invalid with whole ones."""
        return self.before.kept_whole is not None and models.binds_thinking(self.request.answering_model)

    @property
    def client_window(self) -> int:
        """The window in which the client keeps its history, which may be less than the model's."""
        return min(self.tariff.window, self.request.wire.client_limit or self.tariff.window)
