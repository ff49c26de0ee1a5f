"""The life of one model request, from top to bottom.

    attempt = engine.begin(request, config)
    send attempt.body, again and again while attempt.refused(status, error)
    attempt.accepted()         # as the reply begins
    attempt.finished(usage)    # when it has ended

What always holds:
- Nothing here raises for a request's sake. After a fault, the last good view goes out, or else the original.
- A fold is in the index, with all that it stands for, before it is in `body`.
- So is a folded tool's whole definition, and the client gets no call of it until the model has seen that.
- Only an attempt makes a conversation's next `State`.
"""

from dataclasses import replace

from hctx_addons.engine import accounting, forms, overflow, reasons, shrinking, terms
from hctx_addons.engine.accounting import LedgerRow
from hctx_addons.engine.conversations import Conversations
from hctx_addons.engine.definitions import holding
from hctx_addons.engine.definitions.catalog import Catalog
from hctx_addons.engine.fold import Fold
from hctx_addons.engine.history.history import History, HistoryReader, Position
from hctx_addons.engine.next_fold import next_fold
from hctx_addons.engine.request import ModelRequest
from hctx_addons.engine.served import tools
from hctx_addons.engine.served.hidden_rounds import HiddenRounds
from hctx_addons.engine.served.splices import Splices
from hctx_addons.engine.state import Reading, State, new_conversation_id
from hctx_addons.engine.summary.archive import Archive
from hctx_addons.engine.wire import view
from hctx_addons.engine.wire.body import NOT_UNDERSTOOD, load
from hctx_addons.engine.wire.view import Form
from hctx_addons.engine.working_set.known_files import FileTracker
from hctx_addons.engine.working_set.rereads import fetches_again
from hctx_core.config import Config
from hctx_core.pricing.prices import Tariff, tariff_of
from hctx_core.pricing.usage import Usage

_MOST_REFITS = 3
_ERROR_READ = 8000  # bytes; some errors quote the whole request


class Engine:
    """Holds what requests share, so that each costs only what is new in it."""

    def __init__(self) -> None:
        self.conversations, self.splices, self.catalog = Conversations(), Splices(), Catalog()
        self.reader, self.files = HistoryReader(), FileTracker()
        self.windows = overflow.LearnedWindows()

    def begin(self, request: ModelRequest, config: Config) -> "Attempt":
        return Attempt(self, request, config)

    def flush(self) -> None:
        """Write what the attempts have left in memory. No request waits for this."""
        self.splices.flush()
        self.conversations.flush()
        self.catalog.flush()


class Attempt:
    def __init__(
        self, engine: Engine, request: ModelRequest, config: Config, rounds: HiddenRounds | None = None
    ) -> None:
        self._engine, self._config = engine, config
        self.rounds = rounds  # set while the reply may make calls that we answer ourselves
        self._begin(request)

    def _begin(self, request: ModelRequest) -> None:
        self.request = request
        self.reason = ""  # why it could not be folded, or folded further
        self.form = Form()
        self.new_fold = False
        self.reading: Reading | None = None  # None for a request that passes unread
        self.state: State | None = None  # the conversation's next one; None if the request changes nothing
        self._tariff: Tariff | None = None
        self._client_end: Position | None = None  # where the history ends without our hidden rounds
        self._rendered: bytes | None = None
        self._fetches_again = False  # the newest step only read folded text again
        self._first_form: Form | None = None  # set by a refusal, like the next two
        self._plainer_forms: list[Form] = []
        self._refused_bodies: list[bytes | None] = []
        self._refits, self._sent_twice = 0, False
        try:
            if self._config["compression.pausedProjects"]:  # finding the project may take a search
                self._config = self._config.for_project(request.project)
            if reading := self._read():
                self._rewrite(reading)
        except Exception as error:
            self.fall_back(reasons.for_fault(error))

    @property
    def body(self) -> bytes | None:
        """What to send. None stands for the client's own bytes."""
        return self._rendered or (self.request.content if self.request.continued else None)

    @property
    def fold(self) -> Fold | None:
        return self.form.fold

    # Before it is sent.

    def _read(self) -> Reading | None:
        request, wire = self.request, self.request.wire
        try:
            tariff = tariff_of(request.model, request.origin, self._config)
            self._tariff = tariff._replace(window=max(tariff.window, request.caller.window or 0))
            self.reason = request.why_untouched(self._config)
            if not self.reason:
                self.reading = Reading(request, self._tariff, wire.caching(request.body), self._history())
        except NOT_UNDERSTOOD:
            self.reason = reasons.UNKNOWN_FORMAT
        return self.reading

    def _history(self) -> History:
        wire, items = self.request.wire, self.request.body.items
        return self._engine.reader.read(wire.name, items, lambda at: wire.read(load(items[at])))

    def _rewrite(self, reading: Reading) -> None:
        request = self.request
        is_turn = request.is_turn(reading.history)
        serves = not request.way_back and request.takes_our_tools(reading.history, self._config)
        if is_turn and not (request.way_back or serves):
            self.reason = reasons.NO_WAY_BACK
            return
        self._choose_form(
            self._engine.windows.applied_to(self._in_its_conversation(reading)), is_turn, serves
        )

    def _choose_form(self, reading: Reading, is_turn: bool, serves: bool) -> None:
        definitions = None
        if self.request.way_back or serves:
            reading, definitions = self._engine.catalog.fold(reading, is_turn, self._config)
        self.reading, self._tariff = reading, reading.tariff
        request, state, tool = self.request, reading.before, self.request.way_back
        fold = self._engine.conversations.fold(state.fold_ref) if state.fold_ref else None
        was_refused = reading.history.length < state.unfolded_until
        served = tools.declarations(request.tools.names) if serves and not was_refused else ()
        if served:
            tool = tools.names_beside(request.tools.names)["decompress"]
        if self._config["compression.paused"]:
            self.reason = reasons.PAUSED
        if is_turn:
            state, fold = self._advance(reading, fold, tool)
        if was_refused and not (fold or self.reason):
            self.reason = reasons.REFUSED

        cut = fold.cut if fold else 0
        lifetimes = terms.lifetimes(reading, state)
        if not fold:
            lifetimes = terms.before_first_fold(lifetimes, reading, self._config)
        if is_turn:
            lifetime = lifetimes[1] if lifetimes else reading.caching.lifetime
            self.state = replace(state, lifetime=lifetime, shrunk=shrinking.worth_keeping(state.shrunk, cut))
        thinking_from = max(fold.thinking_from if fold else 0, state.thinking_from)
        replacements = shrinking.replacements(reading, state.shrunk, cut)
        spelling = tool or (fold.tool if fold else "")
        form = Form(fold, spelling, thinking_from, lifetimes, served, replacements, state.alternates)
        self._take(form._replace(definitions=definitions, hidden_rounds=reading.hidden_size != 0), reading)

    def _in_its_conversation(self, reading: Reading) -> Reading:
        """With the hidden rounds that the client never saw, and the state that it last went out under."""
        request, history = self.request, reading.history
        self._client_end = history.entries[-1].chain
        if items := self._engine.splices.restored(request.wire, request.body.items, history):
            request.body.items = items
            history = self._history()
            self.reading = reading._replace(history=history)
        before = self._engine.conversations.state_of(history) or State()
        if not (before.conversation and history.length):  # many conversations open with the same words
            before = replace(before, conversation=new_conversation_id())
        if self.rounds and self.rounds.started_over:
            before = replace(before, definitions_refused=True)
        hidden_size = history.total_size() - reading.history.total_size()
        return reading._replace(history=history, before=before, hidden_size=hidden_size)

    def _advance(self, reading: Reading, fold: Fold | None, tool: str | None) -> tuple[State, Fold | None]:
        """Take in the new steps: fold if it is time, and digest a huge new output."""
        request, history, before = self.request, reading.history, reading.before
        state = replace(
            before,
            time=request.time,
            length=history.length,
            model=request.model,
            pause_rate=terms.pause_rate(reading),
        )
        if not tool:
            return state, None
        if fold and fold.first < history.first_foldable():  # the provider has summarised over ours
            state, fold = replace(state, fold_ref=None), None
        try:
            archive, agreed = Archive(), terms.terms_for(reading, self._config)
            made = next_fold(reading, fold, agreed, tool, archive, self._engine.files)
            if made and made is not fold:
                ref = self._engine.conversations.commit(reading, state, made, archive)
                self.new_fold = not fold or made.cut > fold.cut
                state, fold = replace(state, fold_ref=ref), made
            if request.caller.shrinks and not agreed.paused and history.length == before.length + 1:
                state = replace(state, shrunk=shrinking.with_newest(reading, state.shrunk, agreed.never_fold))
            # For `finished`, which must be quick: this may have to read many steps.
            if fold and history.length > before.length:
                self._fetches_again = fetches_again(history, fold, self._engine.files)
        except Exception as error:  # the last good view goes out, with the new messages
            self.reason = reasons.for_fault(error)
        return state, fold

    def _take(self, form: Form, reading: Reading) -> None:
        request = self.request
        self.form, self._rendered = form, view.render(request.wire, request.body, reading.history, form)

    def fall_back(self, reason: str) -> None:
        """After a fault of ours, send the original. If that is refused, it may go without old thinking."""
        self.reason, self.form, self._rendered = reason, Form(), None
        self.state, self.new_fold = None, False
        self._first_form, self._refused_bodies = None, []
        if not self.request.continued:
            self.rounds = None

    # The provider's answer.

    def may_send_again(self, status: int) -> bool:
        """Whether an error with this status could be our doing, or could be cured by a fold."""
        return bool(
            self.reading and forms.may_be_refusal(status, self._first_form or self.form, self.reading)
        )

    def refused(self, status: int, error: bytes = b"") -> bool:
        """True if `body` is to be sent again: folded to fit, as it is, or in a plainer form."""
        if not (self.reading and self.may_send_again(status)):
            return False
        if self._refit(self.reading, error[:_ERROR_READ].decode(errors="replace")):
            return True
        is_ours = self._rendered or self._first_form or self.reason in reasons.FAULTS
        if not (is_ours or self.reading.is_bound_to_our_tools):
            return False  # these were the client's own bytes
        if status >= 500 and not self._sent_twice:  # it may be a passing fault, so try the same again
            self._sent_twice = True
            return True
        return self._step_down(self.reading)

    def _refit(self, reading: Reading, error: str) -> bool:
        """If the error says that the request was too long, learn the window and fold for it."""
        if not self.state or self._first_form or self._refits == _MOST_REFITS:
            return False
        request, too_long = self.request, self._rendered
        try:
            sent_size = request.fixed_size + view.sent_size(reading.history, self.form)
            if not (learned := overflow.after_refusal(reading, error, sent_size)):
                return False
            self._engine.windows.note(learned, error)
            self._refits += 1
            self._choose_form(learned, is_turn=True, serves=not request.way_back)
        except Exception as fault:
            self.reason = reasons.for_fault(fault)
        return self._rendered != too_long

    def _step_down(self, reading: Reading) -> bool:
        if self._first_form is None:
            self._first_form, self._plainer_forms = self.form, forms.plainer_than(self.form, reading)
        self._refused_bodies.append(self._rendered)
        while self._plainer_forms:
            try:
                self._take(self._plainer_forms.pop(0), reading)
            except Exception as error:
                self.reason = reasons.for_fault(error)
            if self._rendered not in self._refused_bodies:
                return True
        if self.rounds and self.rounds.may_start_over:
            self._begin(self.rounds.start_over())
            return True
        return False

    def outgrew_window(self) -> bool:
        """Whether the history, unfolded, is more than the model takes."""
        if not (reading := self.reading):
            return False
        size = self.request.fixed_size + reading.history.total_size()
        return size * reading.before.tokens_per_byte > reading.tariff.window

    def accepted(self) -> None:
        """The next request continues from here. It may come before this reply has ended."""
        refused, self._first_form = self._first_form, None
        if self.state and self.reading and refused is not None:
            if forms.gave_up_rewriting(refused, self.form):
                self.reason, self.new_fold = reasons.REFUSED, False
            state = forms.keeping_to(self.form, refused, self.state)
            self.state = replace(state, lifetime=self.reading.caching.lifetime)
        if self.state:
            self.state = replace(self.state, accepted_form=forms.outline(self.form, self.request.model))
        unseen = holding.unseen(self.form.definitions, self._rendered)
        toolbox = self.form.definitions.toolbox if self.form.definitions else None
        may_call_us = (self.form.served or unseen or toolbox) and self.request.purpose == "turn"
        if may_call_us and self._client_end and not self.rounds:
            self.rounds = HiddenRounds(self.request, self.form.served, self._client_end)
        if self.rounds:
            self.rounds.expect(unseen, toolbox)
        self._remember()

    def finished(self, usage: Usage | None) -> LedgerRow:
        """The request's row in the ledger. `usage` is None if the reply told none, or was an error."""
        reading, state = self.reading, self.state
        row = accounting.row_for(self.request, self._tariff, usage, self.reason)
        if reading:
            row |= accounting.place_of(reading, state or reading.before, self.form, self.new_fold)
        if reading and state:
            self._engine.catalog.note(reading, self.form.definitions)
        if reading and state and usage and usage.input:
            refetched = self._fetches_again and self.fold is not None
            estimate = accounting.against_direct(reading, state, self.form, usage, self.new_fold, refetched)
            row |= estimate.row
            self.state = replace(
                state,
                input_tokens=usage.input,
                tokens_per_byte=estimate.tokens_per_byte,
                direct_tokens=estimate.direct_tokens,
                size=estimate.size,
                leeway=terms.leeway_after(state, row["cost"], row["direct_cost"]),
            )
            self._remember()
        return row

    def row_for_compaction(self, usage: Usage) -> LedgerRow:
        """For a compaction that the provider ran within this request, and billed apart from the reply."""
        return accounting.row_for(self.request, self._tariff, usage, "")

    def _remember(self) -> None:
        if self.state and self.reading:
            self._engine.conversations.note(self.reading.history, self.state)

    # Where the model called tools that we serve, or folded ones.

    def next_round(self) -> "Attempt":
        """The same request, continued with those calls and our answers."""
        assert self.rounds
        return Attempt(self._engine, self.rounds.next_request(self._asker()), self._config, self.rounds)

    def end_rounds(self) -> None:
        """The client's reply is complete. Later requests get the hidden rounds put back into them."""
        rounds, self.rounds = self.rounds, None
        if rounds:
            rounds.keep(self._asker(), self._engine.splices)

    def _asker(self) -> tools.Asker:
        state = self.state or State()
        window = self._tariff.window if self._tariff else 0
        sent = self.body or self.request.content
        return tools.Asker(
            self.request,
            self.fold,
            state.length,
            state.input_tokens,
            window,
            state.fold_ref,
            sent,
            state.conversation,
        )
