"""One recording, run as it happened and again under each profile.

Both are billed by the same cache and the same count of tokens, which is fitted to the recorded usage.
"""

from collections.abc import Callable

from hctx_addons.engine import FIVE_MINUTES, HOUR, Attempt, Caller, Engine, HistoryReader, ModelRequest
from hctx_addons.engine.wire import WIRES, view
from hctx_addons.engine.wire.body import dump, join_elements, join_members
from hctx_cli.replay import sizes, tools
from hctx_cli.replay.bill import Bill, Cache, Layer
from hctx_cli.replay.transcripts.recording import Compaction, Recording, Turn
from hctx_cli.scratch_home import scratch_home
from hctx_core import HctxError
from hctx_core.config import Config
from hctx_core.index.activity import Point
from hctx_core.pricing.models import CLIENT_SUMMARY, compacts_at, is_claude
from hctx_core.pricing.prices import Tariff, tariff_of
from hctx_core.pricing.usage import Prices, Usage
from hctx_core.text import to_bytes

# No model runs, so recalls are assumed: this share of folded requests pays for one more round trip.
RECALL_RATES = {"aggressive": 0.08, "balanced": 0.05, "careful": 0.02}
_RECALLED_TOKENS, _RECALL_OUTPUT = 1500, 100
_CACHE_SECONDS = 600  # where a transcript does not tell
# A replay follows the user's settings, but for those that turn folding off.
_ALWAYS_FOLDING = {"compression.enabled": True, "compression.paused": False, "compression.pausedProjects": []}


class Replay:
    def __init__(self, recording: Recording, config: Config, counted: set[str]) -> None:
        """`counted` are turns already billed: a resumed session's file repeats them. They run for free."""
        self.recording, self._config, self._wire = recording, config, WIRES[recording.wire]
        self._items, self._reader = list(map(dump, recording.messages)), HistoryReader()
        self.billed = [not turn.key or turn.key not in counted for turn in recording.turns]
        counted.update(turn.key for turn in recording.turns)
        self._has_cache_marks = recording.wire == "anthropic" and is_claude(recording.turns[0].model)
        marked_lifetime = HOUR if recording.caches_for_an_hour else FIVE_MINUTES
        self._lifetime = marked_lifetime if self._has_cache_marks else _CACHE_SECONDS
        self._sizes = [self._size(self._as_recorded(turn)) for turn in recording.turns]
        self._per_byte, self._fixed, self.was_folded = sizes.fit(recording.turns, self._sizes)
        self._tariffs = {turn.model: tariff_of(turn.model, "", config) for turn in recording.turns}
        self._direct, self._spared = self._going_direct()
        prompt_size = int(self._fixed / self._per_byte)
        theirs, ours = tools.declared(recording, prompt_size, config)
        self._tools, self._our_size = dump(theirs + ours), len(dump(ours))
        self._prompt = dump(" " * (prompt_size - len(dump(theirs))))

    def _going_direct(self) -> tuple[list[int], set[int]]:
        """Each request's tokens without us, and the requests before which the client would have compacted.

        There are such requests only in a session that was recorded behind the proxy.
        """
        turns, tokens, spared, dropped = self.recording.turns, list[int](), set(), 0
        for at, size in enumerate(self._sizes):
            if at and (turns[at].compaction is not turns[at - 1].compaction or size < self._sizes[at - 1]):
                dropped = 0
            whole = self._fixed + self._tokens(size)
            limit = compacts_at(self._window(at))
            if self.was_folded and at and whole - dropped > limit >= turns[at].input_tokens:
                dropped = max(0, self._tokens(self._sizes[at - 1]) - CLIENT_SUMMARY)
                spared.add(at)
            tokens.append(whole - dropped)
        return tokens, spared

    def direct(self) -> Bill:
        bill, cache, compaction, spared_at = Bill(), Cache(self._has_cache_marks), None, 0
        for at, turn in enumerate(self.recording.turns):
            if turn.compaction and turn.compaction is not compaction and at:
                self._charge_compaction(bill, at, turn.compaction, self._direct[at - 1])
            if at in self._spared:
                spared_at, tokens = at, self._direct[at - 1]
                if self.billed[at]:
                    bill.charge(Usage(tokens, tokens, output=CLIENT_SUMMARY), self._prices(at, tokens))
                    bill.compactions += 1
            compaction = turn.compaction
            history = Layer((compaction, spared_at), self._direct[at] - self._fixed, self._lifetime)
            self._charge(bill, at, cache, [Layer(turn.model, self._fixed, self._lifetime), history])
        return bill

    def folded(self, profile: str, progress: Callable[[], None]) -> Bill:
        config = self._config.with_values({"profile": profile, **_ALWAYS_FOLDING})
        bill, cache, engine, opened = Bill(), Cache(self._has_cache_marks), Engine(), tools.Opened()
        latest = in_effect = None  # the client's compactions: the last recorded, and the last that we kept
        before: list[int] = []  # that one's summary, and the history that the skipped ones replaced
        tokens = 0
        with scratch_home():
            for at, turn in enumerate(self.recording.turns):
                if turn.compaction is not latest:
                    latest = turn.compaction
                    # An automatic compaction is skipped if folding kept the context well below its trigger.
                    if latest and at and self._automatic(at, latest) and tokens < self._direct[at - 1] * 0.9:
                        before += self.recording.chain(latest.replaced)
                    else:
                        in_effect, before = latest, [*latest.summary] if latest else []
                        if latest and at:
                            self._charge_compaction(bill, at, latest, tokens)
                attempt = engine.begin(self._request(turn, before), config)
                if attempt.reason:
                    raise HctxError(f"request {at + 1} could not be folded: {attempt.reason}")
                if opened.takes_a_round(attempt) and at and self.billed[at]:
                    # The model had to be shown a definition first: one more read, and the calls twice.
                    again = Usage(tokens, tokens, output=self.recording.turns[at - 1].output_tokens)
                    bill.charge(again, self._prices(at, tokens))
                layers = self._layers(attempt, in_effect, opened.size)
                usage = self._charge(bill, at, cache, layers, attempt.new_fold)
                tokens = usage.input
                if attempt.fold and self.billed[at]:
                    new = _RECALLED_TOKENS
                    recall = Usage(
                        tokens + new, tokens, new if self._has_cache_marks else 0, output=_RECALL_OUTPUT
                    )
                    bill.charge(recall, self._prices(at, tokens), RECALL_RATES[profile])
                attempt.accepted()
                attempt.finished(usage)
                if at % 50 == 49:
                    engine.flush()
                progress()
        return bill

    def _charge(self, bill: Bill, at: int, cache: Cache, layers: list[Layer], folded: bool = False) -> Usage:
        turn = self.recording.turns[at]
        usage = cache.usage(layers, turn.time, turn.output_tokens)
        if self.billed[at]:
            bill.charge(usage, self._prices(at, usage.input))
            bill.peak = max(bill.peak, usage.input)
            if folded:
                bill.folds += 1
        missed = bool(at) and not folded and usage.cache_read < bill.points[-1].tokens / 2
        bill.points.append(Point(turn.time, usage.input, self._direct[at], folded, cache_missed=missed))
        return usage

    def _charge_compaction(self, bill: Bill, at: int, compaction: Compaction, tokens: int) -> None:
        if self.billed[at]:
            summary = min(CLIENT_SUMMARY, self._tokens(self._size(compaction.summary)))
            bill.charge(Usage(tokens, tokens, output=summary), self._prices(at, tokens))
            if self._automatic(at, compaction):
                bill.compactions += 1

    def _automatic(self, at: int, compaction: Compaction) -> bool:
        if compaction.automatic is not None:
            return compaction.automatic
        # Codex does not say. It was automatic if the window was nearly full.
        last = self.recording.turns[at - 1]
        return (last.input_tokens or self._direct[at - 1]) > self._window(at) * 0.7

    def _window(self, at: int) -> int:
        return min(self._tariff(at).window, self._wire.client_limit or self._tariff(at).window)

    def _layers(self, attempt: Attempt, compaction: Compaction | None, opened: int) -> list[Layer]:
        assert attempt.reading
        history, fold = attempt.reading.history, attempt.fold
        fixed = self._fixed + self._tokens(self._our_size - attempt.reading.folded_size)
        stable, tail = attempt.form.lifetimes or (self._lifetime, self._lifetime)
        size = view.forwarded_size(history, fold) + opened
        layers = [Layer(attempt.request.model, fixed, stable)]
        if not fold:
            return [*layers, Layer(compaction, self._tokens(size), tail)]
        parts = [(compaction, history.total_size() - history.size(fold.first, history.length))]
        summaries = [(summary.ref, len(to_bytes(summary.text))) for summary in fold.summaries]
        layers += [Layer(key, self._tokens(part), stable) for key, part in (*parts, *summaries)]
        rest = size - sum(part for _, part in (*parts, *summaries))
        return [*layers, Layer((fold.cut, fold.thinking_from), self._tokens(rest), tail)]

    def _request(self, turn: Turn, before: list[int]) -> ModelRequest:
        items = (self._items[place] for place in (*before, *self.recording.chain(turn.last)))
        fields = {
            "model": dump(turn.model),
            "system": self._prompt,  # transcripts lack the client's own, so spaces take its room
            "tools": self._tools,
            "store": b"false",
            self._wire.history_key: join_elements(items),
        }
        if self._has_cache_marks:
            fields["cache_control"] = dump({"ttl": "1h" if self._lifetime == HOUR else "5m"})
        # A conversation that grew past the window that we know of had a wider one.
        caller = Caller(project="replay", window=max(self._direct))
        return ModelRequest(self._wire, "turn", "", "", join_members(fields), caller, turn.time)

    def _as_recorded(self, turn: Turn) -> list[int]:
        return [*(turn.compaction.summary if turn.compaction else ()), *self.recording.chain(turn.last)]

    def _size(self, places: list[int]) -> int:
        items, messages = [self._items[place] for place in places], self.recording.messages
        history = self._reader.read("", items, lambda at: self._wire.read(messages[places[at]]))
        return history.total_size()

    def _tokens(self, size: int) -> int:
        return round(size * self._per_byte)

    def _tariff(self, at: int) -> Tariff:
        return self._tariffs[self.recording.turns[at].model]

    def _prices(self, at: int, tokens: int) -> Prices:
        return self._tariff(at).prices_at(tokens)
