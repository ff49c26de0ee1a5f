"""A recorded conversation: its messages, and which of them each request held."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, ClassVar

from hctx_addons.engine.wire.body import Json

START = -1  # the place before the first message


@dataclass(eq=False)
class Compaction:
    """The client put a summary in place of its history."""

    automatic: bool | None  # None where the transcript does not say
    replaced: int  # the last message of that history
    summary: list[int] = field(default_factory=list)


@dataclass
class Turn:
    """One request."""

    key: str  # its reply's id, which is the same in a resumed session's copy; may be empty
    time: float
    model: str
    last: int  # the last message that it held
    compaction: Compaction | None  # the latest before it
    input_tokens: int = 0  # as the provider reported them, if it did
    output_tokens: int = 0


@dataclass
class Recording:
    """Messages form a tree, since a user may rewind. Each is known by its place in `messages`."""

    wire: str
    client: str
    folder: str = ""
    caches_for_an_hour: bool = False
    messages: list[Json] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)
    last: int = START
    compaction: Compaction | None = None
    _parents: list[int] = field(default_factory=list)
    _places: dict[str, tuple[int, Compaction | None]] = field(default_factory=dict)

    def add(self, message: Json) -> None:
        self.last = self._keep(message)

    def ask(self, key: str, time: float, model: str) -> Turn:
        self.turns.append(Turn(key, time, model, self.last, self.compaction))
        return self.turns[-1]

    def compact(self, automatic: bool | None) -> None:
        self.compaction, self.last = Compaction(automatic, self.last), START

    def add_to_summary(self, message: Json) -> None:
        assert self.compaction
        self.compaction.summary.append(self._keep(message))

    def mark(self, name: str) -> None:
        """Names the present place, for `rewind_to`."""
        self._places[name] = self.last, self.compaction

    def rewind_to(self, name: str) -> None:
        self.last, self.compaction = self._places.get(name, (self.last, self.compaction))

    def chain(self, last: int) -> list[int]:
        """The messages up to this one, since the compaction before it."""
        places = []
        while last != START:
            places.append(last)
            last = self._parents[last]
        return places[::-1]

    def _keep(self, message: Json) -> int:
        self.messages.append(message)
        self._parents.append(self.last)
        return len(self.messages) - 1


class Reader(ABC):
    """Takes a file's rows in order. It passes over those of a type that it does not know."""

    client: ClassVar[str]

    def __init__(self) -> None:
        self.recordings: dict[str, Recording] = {}
        self._replies: dict[str, tuple[Turn, list[Json]]] = {}

    @staticmethod
    @abstractmethod
    def recognises(row: Json) -> bool: ...

    @abstractmethod
    def read(self, row: Json) -> None: ...

    def recording(self, name: str, wire: str, folder: Any) -> Recording:
        recording = self.recordings.setdefault(name, Recording(wire, self.client))
        recording.folder = recording.folder or str(folder or "")
        return recording

    def extend_reply(self, recording: Recording, key: str, row: Json, model: str, blocks: list[Json]) -> Turn:
        """For clients that write one reply as several rows, even with its first results in between."""
        if key not in self._replies:
            self._replies[key] = recording.ask(key, time_of(row), model), []
            recording.add({"role": "assistant", "content": self._replies[key][1]})
        turn, content = self._replies[key]
        content += [block for block in blocks if block not in content]
        return turn


def time_of(row: Json) -> float:
    stamp = row["timestamp"]
    return datetime.fromisoformat(stamp).timestamp() if isinstance(stamp, str) else float(stamp) / 1000
