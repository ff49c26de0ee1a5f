"""Deciding what one request goes out as. Nothing here may fail the user's turn."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace

from peewee import DatabaseError

from hctx_addons.fold import schedule
from hctx_addons.fold.archive import Archive
from hctx_addons.fold.folding import fold_at, with_additions
from hctx_addons.fold.history import History, HistoryReader
from hctx_addons.fold.schedule import Caching, Terms
from hctx_addons.fold.state import Fold
from hctx_addons.rewrite import terms
from hctx_addons.rewrite.conversations import Conversations, Head
from hctx_addons.rewrite.request import ModelRequest
from hctx_addons.wire import view
from hctx_addons.wire.body import load
from hctx_addons.wire.view import Form
from hctx_core import HctxError
from hctx_core.config import Config
from hctx_core.prices import Tariff, tariff_of

logger = logging.getLogger(__name__)

_STEPS_AFTER_REFUSAL = 30  # before we try folding again

SWITCHED_OFF = "compression.enabled is false"
UNKNOWN_FORMAT = "the format is not one that we know"
HELD_BY_SERVER = "the provider holds the history"
NO_WAY_BACK = "the request has no decompress tool"
INDEX_FAILED = "the index could not be used"
OUR_FAULT = "a fault in hctx (see the log)"
REFUSED = "the provider refused the folded request"


@dataclass
class Outgoing:
    """One request on its way. `form` is None while it goes as the client sent it."""

    request: ModelRequest
    reason: str = ""  # why it could not be folded, or folded further
    model: str = ""
    tariff: Tariff | None = None
    caching: Caching = Caching()  # noqa: RUF009 (a tuple)
    history: History | None = None
    before: Head | None = None  # the conversation as it stood
    head: Head | None = None  # and as it will once this succeeds; None for a request that changes nothing
    form: Form | None = None
    new_fold: bool = False
    content: bytes | None = None

    def render(self) -> None:
        wire, body, history = self.request.wire, self.request.body, self.history
        self.content = view.render(wire, body, history, self.form) if self.form and history else None

    def outgrew_window(self) -> bool:
        """Whether the history, unfolded, is more than the model takes."""
        assert self.history and self.before and self.tariff
        tokens = (self.request.fixed_size + self.history.total_size()) * self.before.tokens_per_byte
        return tokens > max(self.tariff.window, self.request.caller.window or 0)

    def plainer_forms(self) -> Iterator[None]:
        """After a refusal, step down: without our cache marks, without old thinking, then the original."""
        if not (self.form and self.history):
            return
        form, manual = self.form, self.request.wire.thinks_manually(self.request.body)
        old_thinking = self.history.turn_start() if manual else self.history.length
        unmarked = form._replace(lifetimes=None)
        for plainer in (
            unmarked,
            unmarked._replace(thinking_from=max(form.thinking_from, old_thinking)),
            None,
        ):
            refused, self.form = self.content, plainer
            self.render()
            if self.content != refused:
                yield

    def remember(self, first_form: Form) -> None:
        """The present form succeeded where the first was refused."""
        if self.head is None:
            return
        if self.form is None:
            self.head.fold_ref, self.head.unfolded_until = None, self.head.length + _STEPS_AFTER_REFUSAL
            self.reason, self.new_fold = REFUSED, False
        elif self.form.thinking_from > first_form.thinking_from:
            # Our marks get another chance: had they been the cause, dropping them would have been enough.
            self.head.thinking_from = self.form.thinking_from
        else:
            self.head.marks_refused = True
        self.head.lifetime = self.caching.lifetime


class Rewriter:
    def __init__(self) -> None:
        self.conversations = Conversations()
        self._reader = HistoryReader()

    def prepare(self, request: ModelRequest, config: Config) -> Outgoing:
        outgoing = Outgoing(request)
        try:
            outgoing.reason = self._read(outgoing, config) or self._rewrite(outgoing, config)
        except Exception as error:
            return replace(outgoing, reason=_fault(error), form=None, content=None, head=None, new_fold=False)
        return outgoing

    def _read(self, outgoing: Outgoing, config: Config) -> str:
        request = outgoing.request
        try:
            body, wire = request.body, request.wire
            outgoing.model = request.model
            outgoing.tariff = tariff_of(request.model, request.origin, config)
            if untouched := (SWITCHED_OFF * (not config["compression.enabled"])) or request.caller.untouched:
                return untouched
            if wire.held_by_server(body):
                return HELD_BY_SERVER
            if not body.items:
                return NO_WAY_BACK if wire.history_key in body.fields else UNKNOWN_FORMAT
            outgoing.caching = wire.caching(body)
            outgoing.history = self._reader.read(
                wire.name, body.items, lambda at: wire.read(load(body.items[at]))
            )
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            return UNKNOWN_FORMAT
        return ""

    def _rewrite(self, outgoing: Outgoing, config: Config) -> str:
        request, history, tariff = outgoing.request, outgoing.history, outgoing.tariff
        assert history and tariff
        is_turn, tool = request.is_turn(history), request.way_back
        if is_turn and not tool:
            return NO_WAY_BACK
        before = outgoing.before = self.conversations.head_of(history) or Head()
        if not history.length:
            before.conversation = Head().conversation  # many conversations open with the same words
        fold = self.conversations.fold(before.fold_ref) if before.fold_ref else None
        head, reason = replace(before), ""
        if is_turn and tool:
            outgoing.head = head
            agreed = terms.terms_for(request, outgoing.caching, before, tariff, config["profile"])
            _advance(head, request, history)
            try:
                fold = self._next_fold(outgoing, head, fold, agreed, tool)
            except Exception as error:  # the last good view, plus the new messages
                reason = _fault(error)
        lifetimes = terms.lifetimes(request, outgoing.caching, head) if fold else None
        head.lifetime = lifetimes[1] if lifetimes else outgoing.caching.lifetime
        if fold:
            outgoing.form = Form(
                fold, tool or fold.tool, max(fold.thinking_from, head.thinking_from), lifetimes
            )
            outgoing.render()
        return reason or REFUSED * (history.length < head.unfolded_until and not fold)

    def _next_fold(
        self, outgoing: Outgoing, head: Head, fold: Fold | None, agreed: Terms, tool: str
    ) -> Fold | None:
        request, history, before = outgoing.request, outgoing.history, outgoing.before
        assert history and before
        new_steps = range(before.length, history.length)
        now = schedule.Standing(
            cut=fold.cut if fold else history.first_foldable(),
            size=view.forwarded_size(history, fold),
            carried=len(fold.working_set) if fold else 0,
            rent=head.rent,
        )
        if fold and fold.first < history.first_foldable():  # the provider has summarised over ours
            fold, now = None, now._replace(cut=history.first_foldable())
            head.fold_ref = None
        if new_steps:
            head.rent += schedule.rent_due(history, now, agreed)
        waiting = history.length < head.unfolded_until or not (new_steps or agreed.cache_is_cold)
        cut = (
            None
            if waiting and now.size <= agreed.room
            else schedule.next_cut(history, now._replace(rent=head.rent), agreed)
        )
        archive = Archive()
        if cut:
            made = fold_at(history, fold, cut, agreed, tool, archive)
        elif not fold or (made := with_additions(history, fold, new_steps, agreed)) is fold:
            return fold
        paid = replace(head, rent=0.0 if cut else head.rent)
        position = history.position(history.length)
        self.conversations.commit(position, paid, made, archive, request.project, request.caller.session)
        head.fold_ref, head.rent, outgoing.new_fold = paid.fold_ref, paid.rent, bool(cut)
        return made


def _advance(head: Head, request: ModelRequest, history: History) -> None:
    if head.time is not None and history.length > head.length:
        head.pause_rate = terms.pause_rate(head, request.time - head.time)
    head.time, head.length, head.model = request.time, history.length, request.model


def _fault(error: Exception) -> str:
    if isinstance(error, DatabaseError | HctxError):
        logger.error("The index could not be used: %s", error)
        return INDEX_FAILED
    logger.error("A request could not be folded", exc_info=error)
    return OUR_FAULT
