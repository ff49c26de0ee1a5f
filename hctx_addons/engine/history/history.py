"""A request's history, cut into steps and hashed so that we know it again.

A step is one assistant turn and all that follows it up to the next. Before the first comes the opening.
The hashes leave out what clients change from one request to the next: thinking, cache marks, system entries,
and how text is split over messages.
"""

import hashlib
import json
import os
import re
from bisect import bisect_left
from collections.abc import Buffer, Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import xxhash

from hctx_addons.engine.history.items import Items
from hctx_addons.engine.history.shape import Message, Part, Role
from hctx_addons.engine.history.step import Step, make_step
from hctx_addons.engine.history.verbatim import is_lasting
from hctx_addons.engine.recent import IDLE_USES, Recent
from hctx_core.calls.kinds import PLAN, kind_of
from hctx_core.text import to_bytes

ATTACHMENT_SIZE = 4500  # bytes of text that take about as many tokens as one image
_MESSAGE_SIZE = 12
_REMEMBERED_ENTRIES = 60_000  # messages, in all conversations together
_BOOKMARKED_ENTRIES = 2 * _REMEMBERED_ENTRIES
_SEED = int.from_bytes(os.urandom(8))

# What clients leave of an old result when they clear or cut it themselves.
_CLEARED_START = re.compile(r"\W{0,3}Old tool result content cleared")
_CLEARED_WITHIN = ("bytes omitted to conserve memory", "<tool_output_masked>")
_CLEARED_MAX = 6000
CLEARED = "-"


class Position(NamedTuple):
    """Names a history up to its latest assistant turn."""

    exact: bytes
    outline: bytes  # without what the tools returned, nor the opening, which clients write anew on resuming


@dataclass(slots=True)
class MessageFacts:
    """What we keep of one message. It depends on the message and on all before it, and on nothing else."""

    role: Role
    chain: Position
    position: Position
    size_through: int = 0  # bytes that the model reads, from the start of the history
    steps_through: int = 0
    compacted_through: int = 0  # steps up to the provider's latest summary
    open_calls: int = 0
    answered: bool = True  # the assistant's last turn is over
    any_cleared: bool = False
    result_marks: tuple[str, ...] = ()
    thinking_size: int = 0
    opens_step: bool = False
    opens_turn: bool = False
    opaque: bool = False
    plans: bool = False
    in_tool_round: bool = False  # its step has calls
    is_passing: bool = False  # a system entry about a moment, which folds with its step


class Beginning(NamedTuple):
    """A history's first entries, and where among them the steps start and the system entries are."""

    entries: Sequence[MessageFacts] = ()
    starts: Sequence[int] = ()
    system: Sequence[int] = ()


_NOTHING = Beginning()


class History:
    def __init__(
        self, entries: list[MessageFacts], read: Callable[[int], Message], known: Beginning = _NOTHING
    ) -> None:
        self.entries, self._read = entries, read
        new = range(len(known.entries), len(entries))
        self._system = [*known.system, *[index for index in new if entries[index].role == "system"]]
        self.starts = [*known.starts, *[index for index in new if entries[index].opens_step]]
        self.length = len(self.starts)
        self.starts.append(len(entries))
        self._steps: dict[int, Step] = {}

    def entries_of(self, first: int, end: int) -> list[MessageFacts]:
        return self.entries[self.starts[first] : self.starts[end]]

    def size(self, first: int, end: int) -> int:
        """Bytes that the model reads in steps `first:end`."""
        return self._size_before(end) - self._size_before(first)

    def total_size(self) -> int:
        return self._size_before(self.length)

    def _size_before(self, step: int) -> int:
        return self.entries[self.starts[step] - 1].size_through if self.starts[step] else 0

    def position(self, length: int) -> Position:
        """Where this history stood when it had that many steps."""
        return self.entries[max(0, self.starts[length] - 1)].position

    def step(self, number: int) -> Step:
        if number not in self._steps:
            self._steps[number] = make_step(number, map(self._read, range(*self.starts[number : number + 2])))
        return self._steps[number]

    def steps(self, first: int, end: int) -> list[Step]:
        return [self.step(number) for number in range(first, end)]

    def opening(self) -> list[Message]:
        return [self._read(index) for index in range(self.starts[0])]

    def opening_as_step(self) -> Step:
        return make_step(-1, self.opening())

    def last_message(self) -> Message:
        return self._read(len(self.entries) - 1)

    def first_foldable(self) -> int:
        """A provider's own summary replaces all before it, so ours must come after."""
        return self.entries[-1].compacted_through if self.entries else 0

    def system_entries(self, first: int, end: int) -> list[int]:
        """Where they are among entries `first:end`."""
        return self._system[bisect_left(self._system, first) : bisect_left(self._system, end)]

    def beginning(self, count: int) -> Beginning:
        starts = self.starts[: bisect_left(self.starts, count)]
        return Beginning(self.entries[:count], starts, self.system_entries(0, count))

    def turn_start(self) -> int:
        """The first step of the open turn: the one that answers the user's latest words."""
        return next((entry.steps_through for entry in reversed(self.entries) if entry.opens_turn), 0)

    def result_marks(self, first: int, end: int) -> list[str]:
        return [mark for entry in self.entries_of(first, end) for mark in entry.result_marks]


class _Bookmark(NamedTuple):
    """Where the reading of a conversation's next request can take up."""

    known: Beginning
    running: xxhash.xxh3_128  # the hash of those messages


class HistoryReader:
    """Remembers the messages that it has seen, so that a request costs only what is new in it."""

    def __init__(self) -> None:
        self._recent: dict[int, MessageFacts] = {}
        self._older: dict[int, MessageFacts] = {}
        self._reads = 0
        self._bookmarks: Recent[tuple[str, int | None], _Bookmark] = Recent(_BOOKMARKED_ENTRIES)

    def read(self, scope: str, items: Sequence[Buffer], read: Callable[[int], Message]) -> History:
        """`items` are the messages as sent. Histories in different scopes never count as the same."""
        self._reads += 1
        if self._reads > IDLE_USES or len(self._recent) > max(_REMEMBERED_ENTRIES, 2 * len(items)):
            self._recent, self._older, self._reads = {}, self._recent, 0
            # Each conversation is read from its start once, which takes its messages into the new generation.
            self._bookmarks = Recent(_BOOKMARKED_ENTRIES)
        root = hashlib.sha256(to_bytes(scope)).digest()[:16]
        start = Position(root, root)
        earlier = scope, items.earlier_digest if isinstance(items, Items) else None
        known, running = self._bookmarks.get(earlier) or (_NOTHING, xxhash.xxh3_128(root, seed=_SEED))
        entries, running, recent = list(known.entries), running.copy(), self._recent

        def read_up_to(end: int) -> None:
            entry = entries[-1] if entries else MessageFacts("system", start, start)
            for index, item in enumerate(items[len(entries) : end], len(entries)):
                running.update(item)
                key = running.intdigest()
                facts = recent.get(key)
                if facts is None:
                    facts = recent[key] = self._older.get(key) or _entry_after(entry, read(index))
                entries.append(entry := facts)

        if not isinstance(items, Items):
            read_up_to(len(items))
            return History(entries, read)
        read_up_to(items.settled)
        settled = running.copy()
        read_up_to(len(items))
        history = History(entries, read, known)
        bookmark = _Bookmark(history.beginning(items.settled), settled)
        self._bookmarks.put((scope, items.digest), bookmark, items.settled, replacing=earlier)
        return history


def _entry_after(before: MessageFacts, message: Message) -> MessageFacts:
    role, parts = message
    kinds = [part.kind for part in parts]
    opens_step = role == "assistant" and before.answered and not before.open_calls
    exact, outline = before.chain
    if opens_step and not before.steps_through:
        outline = b""
    size, marks = _MESSAGE_SIZE, []
    for part in parts:
        if part.kind == "call" and not isinstance(part.tool, str):
            raise TypeError("a tool's name must be text")  # so the request passes as an unknown format
        content = _content(part)
        size += len(content) + ATTACHMENT_SIZE * len(part.attachments)
        if role == "system" or part.kind == "thinking" or (part.kind == "text" and not part.text.strip()):
            continue
        label = to_bytes(f"{role}\0{part.kind}\0{part.tool}\0{part.call_id}\0")
        content += b"".join(to_bytes(f"\0{kind}\0{data}") for kind, data in part.attachments)
        mark = hashlib.sha256(content + bytes([bool(part.failed)])).digest()
        exact = hashlib.sha256(exact + label + mark).digest()[:16]
        outline = hashlib.sha256(outline + label + (b"" if part.kind == "result" else mark)).digest()[:16]
        if part.kind == "result":
            marks.append(CLEARED if is_cleared(part.text) else mark[:6].hex())
    chain = Position(exact, outline)
    opens_turn = role == "user" and "result" not in kinds
    still_open = 0 if opens_turn else before.open_calls + kinds.count("call") - kinds.count("result")
    in_tool_round = "call" in kinds or (before.in_tool_round and not opens_step)
    steps_through = before.steps_through + 1 if opens_step else before.steps_through
    return MessageFacts(
        role=role,
        chain=chain,
        position=chain if role == "assistant" or not before.steps_through else before.position,
        size_through=before.size_through + size,
        steps_through=steps_through,
        compacted_through=steps_through if "compaction" in kinds else before.compacted_through,
        open_calls=max(0, still_open),
        answered=before.answered if role == "system" else role == "user",
        any_cleared=before.any_cleared or CLEARED in marks,
        result_marks=tuple(marks),
        thinking_size=sum(len(_content(part)) + 1 for part in parts if part.kind == "thinking"),
        opens_step=opens_step,
        opens_turn=opens_turn,
        opaque="opaque" in kinds and role != "system",
        plans=any(part.kind == "call" and kind_of(part.tool) == PLAN for part in parts),
        in_tool_round=in_tool_round,
        is_passing=role == "system" and before.steps_through > 0 and not is_lasting(message, in_tool_round),
    )


def _content(part: Part) -> bytes:
    if part.kind == "call":
        return to_bytes(json.dumps(part.arguments, ensure_ascii=False, sort_keys=True))
    return to_bytes(part.text)


def is_cleared(result: str) -> bool:
    if len(result) >= _CLEARED_MAX:
        return False
    return bool(_CLEARED_START.match(result)) or any(sign in result for sign in _CLEARED_WITHIN)


def same_results(stored: Sequence[str], sent: Sequence[str]) -> bool:
    """Whether the results are those that were folded, but for any that the client has cleared since."""
    return len(stored) == len(sent) and all(
        now in (then, CLEARED) for then, now in zip(stored, sent, strict=True)
    )
