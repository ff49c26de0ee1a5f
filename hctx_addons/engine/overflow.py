"""Learning a model's window from the refusal of a request that was too long for it."""

import re
import threading
from dataclasses import replace

from cachetools import TTLCache

from hctx_addons.engine.request import ModelRequest
from hctx_addons.engine.schedule import HOUR
from hctx_addons.engine.state import Reading

_NUMBER = r"(\d{3,9})\b"
_STATES_WINDOW = re.compile(
    "|".join(
        (
            rf"available context size \({_NUMBER}",  # llama.cpp
            rf'"n_ctx": ?{_NUMBER}',
            rf"maximum (?:context|prompt|model) length (?:is|of) {_NUMBER}",  # OpenAI, vLLM, DeepSeek, xAI
            rf"model's context length \({_NUMBER}",  # SGLang
            rf"context length of only {_NUMBER}",  # LM Studio
            rf"model with {_NUMBER} maximum context length",  # Mistral
            rf"too long: \d+ tokens (?:>|\\u003e) {_NUMBER}",  # Anthropic
            rf"maximum number of tokens allowed \(?{_NUMBER}",  # Gemini
            rf"token count of \d+ exceeds the limit of {_NUMBER}",  # Copilot
            rf"exceeded model token limit: {_NUMBER}",  # Kimi
            rf"range of input length should be \[1, ?{_NUMBER}",  # DashScope
        )
    ),
    re.IGNORECASE,
)
_TOO_LONG = re.compile(
    r"context_length_exceeded|exceeds the (?:available )?context (?:window|size)"
    r"|(?:prompt|input) is too long",
    re.IGNORECASE,
)
# Some providers count the longest reply that the client allows against the window.
_KEPT_FOR_REPLY = re.compile(rf"{_NUMBER} (?:output tokens|(?:tokens )?(?:in|for) the (?:completion|output))")
_MARGIN = 1.1  # we take a refused request to have been at least this many times the window


def after_refusal(reading: Reading, refusal: str, sent_size: int) -> Reading | None:
    """The reading with what the refusal teaches, or None if it is not about length. The size is in bytes."""
    before = reading.before
    if stated := _STATES_WINDOW.search(refusal):
        reply = _KEPT_FOR_REPLY.search(refusal)
        window = int(next(filter(None, stated.groups()))) - (int(reply[1]) if reply else 0)
    elif _TOO_LONG.search(refusal):
        window = max(before.input_tokens, int(sent_size * before.tokens_per_byte))
    else:
        return None
    if window <= 0:  # no fold makes room for that reply
        return None
    per_byte = max(before.tokens_per_byte, min(1.0, window * _MARGIN / sent_size))
    return within(reading._replace(before=replace(before, tokens_per_byte=per_byte)), window)


def within(reading: Reading, window: int) -> Reading:
    tariff = reading.tariff._replace(window=min(window, reading.tariff.window))
    return reading._replace(tariff=tariff, before=replace(reading.before, window=window))


class LearnedWindows:
    """A conversation keeps the window that it learned. New ones take it for an hour only, since a local
    server may be started again with a larger one."""

    def __init__(self) -> None:
        self._windows: TTLCache[tuple[object, ...], int] = TTLCache(256, HOUR)
        self._lock = threading.Lock()

    def note(self, learned: Reading, refusal: str) -> None:
        """A window that we only guessed is not passed on to other conversations."""
        if _STATES_WINDOW.search(refusal):
            with self._lock:
                self._windows[_model_of(learned.request)] = learned.before.window

    def applied_to(self, reading: Reading) -> Reading:
        request, before = reading.request, reading.before
        with self._lock:
            window = self._windows.get(_model_of(request))
        if not window and before.model == request.model:
            window = before.window
        return within(reading, window) if window else reading._replace(before=replace(before, window=0))


def _model_of(request: ModelRequest) -> tuple[object, ...]:
    return request.origin, request.port, request.model, request.caller.window
