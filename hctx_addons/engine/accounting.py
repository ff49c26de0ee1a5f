"""What a request cost, and an estimate of what it would have cost without us.

The estimate follows the same conversation going direct: it pays for no tool of ours but for the whole
definitions of its own, makes no recall and no hidden round, its cache is never disturbed, and its client
compacts near the window rather than growing without end.
"""

from typing import NamedTuple, TypedDict

from hctx_addons.engine.history.step import Step
from hctx_addons.engine.request import Caller, ModelRequest
from hctx_addons.engine.schedule import HOUR
from hctx_addons.engine.state import Reading, State
from hctx_addons.engine.wire import view
from hctx_addons.engine.wire.view import Form
from hctx_core.pricing.models import CLIENT_SUMMARY, compacts_at
from hctx_core.pricing.prices import Tariff
from hctx_core.pricing.usage import Usage

_STEEPEST_RISE = 1.25  # of tokens per byte, from one request to the next


class LedgerRow(TypedDict, total=False):
    """`hctx_core.index.ledger.Request` explains the columns."""

    time: float
    project: str
    session: str
    client: str
    host: str
    reason: str
    status: int
    model: str
    window: int
    conversation: str
    steps: int
    fold: str | None
    new_fold: bool
    recalls: int
    pause: float | None
    cache_held: bool | None
    input: int
    cache_read: int
    cache_write: int
    cache_write_hour: int
    output: int
    cost: float
    unfolded: int
    direct_input: int
    direct_cost: float
    dollars: float | None


class Estimate(NamedTuple):
    row: LedgerRow
    tokens_per_byte: float
    direct_tokens: int
    size: int  # bytes of the client's history that those cover


def bare_row(caller: Caller, origin: str, reason: str) -> LedgerRow:
    return LedgerRow(
        project=caller.project, session=caller.session, client=caller.client, host=origin, reason=reason
    )


def row_for(request: ModelRequest, tariff: Tariff | None, usage: Usage | None, reason: str) -> LedgerRow:
    """As if we had changed nothing. There is no tariff where the body could not be read."""
    row = bare_row(request.caller, request.origin, reason)
    if tariff:
        row |= LedgerRow(model=request.model, window=tariff.window)
    if usage:
        prices = (tariff or Tariff()).prices_at(usage.input)
        row["input"], row["cache_read"], row["cache_write"], row["cache_write_hour"], row["output"] = usage
        row["cost"] = row["direct_cost"] = prices.units(usage)
        row["unfolded"] = row["direct_input"] = usage.input
        row["dollars"] = None if request.caller.subscription or request.provider.plan else prices.dollars
    return row


def place_of(reading: Reading, state: State, form: Form, new_fold: bool) -> LedgerRow:
    return LedgerRow(
        project=reading.request.project,
        conversation=state.conversation,
        steps=reading.history.length,
        fold=state.fold_ref if form.fold else None,
        new_fold=new_fold,
    )


def against_direct(
    reading: Reading, state: State, form: Form, usage: Usage, new_fold: bool, refetched: bool
) -> Estimate:
    """`refetched` says that the newest step only read folded text again, with the client's own tools."""
    request, history, before = reading.request, reading.history, reading.before
    sent_size = view.sent_size(history, form)
    # Where the provider ran a tool itself, its count adds up several readings of the context.
    most = min(1.0, before.tokens_per_byte * _STEEPEST_RISE) if before.input_tokens else 1.0
    per_byte = min(most, max(0.1, usage.input / (request.fixed_size + sent_size)))
    size = history.total_size() - reading.hidden_size
    unfolded = usage.input + round((size - sent_size) * per_byte)
    pause = None if before.time is None else request.time - before.time
    held = usage.cache_read > before.input_tokens / 2 if before.input_tokens and not new_fold else None
    newest = history.step(history.length - 1) if history.length > before.length else Step(history.length)
    recalls = sum(call.is_recall for call in newest.exchanges)
    row = LedgerRow(pause=pause, cache_held=held, unfolded=unfolded, recalls=1 if refetched else recalls)
    if request.continued or refetched or newest.held or 0 < recalls == len(newest.exchanges):
        row |= LedgerRow(direct_input=0, direct_cost=0.0)  # without us it would not have been sent
        return Estimate(row, per_byte, before.direct_tokens, before.size if request.continued else size)

    changed = bool(form.fold or state.shrunk)
    if changed and before.direct_tokens:
        # Add only what is new. A fresh estimate would vary, and each rise would count as a cache write.
        tokens = max(0, before.direct_tokens + round((size - before.size) * per_byte))
    else:
        tokens = max(0, unfolded - round(request.tools.our_size * per_byte))
    if changed:
        lifetime = reading.caching.lifetime
        warm = (
            pause <= lifetime
            if lifetime and pause is not None
            else usage.cache_read > 0 and held is not False
        )
        tokens, cost = _direct_request(reading, tokens, per_byte, usage, warm)
    else:
        prices = reading.tariff.prices_at(tokens)
        # Only the tools differ. They come first, so they were read from the cache if anything was.
        written = prices.units(usage._replace(output=0)) / usage.input
        cost = max(
            0.0, prices.units(usage) + (tokens - usage.input) * (prices.read if usage.cache_read else written)
        )
    # Costs count in this request's input tokens, and the direct one may be in a dearer price tier.
    ours, theirs = (reading.tariff.prices_at(count).dollars for count in (usage.input, tokens))
    if ours and theirs:
        cost *= theirs / ours
    return Estimate(row | LedgerRow(direct_input=tokens, direct_cost=cost), per_byte, tokens, size)


def _direct_request(
    reading: Reading, tokens: int, per_byte: float, usage: Usage, warm: bool
) -> tuple[int, float]:
    """Its tokens and its cost, with the client's compaction if that is due."""
    request, history, before, caching = reading.request, reading.history, reading.before, reading.caching
    prices, compaction = reading.tariff.prices_at(tokens), 0.0
    cached = min(tokens, before.direct_tokens) if warm and before.model == request.model else 0
    if tokens > compacts_at(reading.client_window):
        compaction = before.direct_tokens * prices.read + CLIENT_SUMMARY * prices.output
        fixed = round(request.fixed_size * per_byte)
        last_step = round(history.size(history.length - 1, history.length) * per_byte)
        tokens = min(tokens, fixed + CLIENT_SUMMARY + last_step)
        cached = min(cached, fixed, tokens)
    written = tokens - cached if caching.marked or usage.cache_write else 0
    for_an_hour = written if (caching.lifetime or 0) >= HOUR else 0
    return tokens, prices.units(Usage(tokens, cached, written, for_an_hour, usage.output)) + compaction
