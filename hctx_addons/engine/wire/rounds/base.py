"""One reply for the client, made of as many of the provider's as our hidden rounds took."""

from abc import ABC, abstractmethod
from collections.abc import Buffer, Iterable, Sequence
from typing import ClassVar, NamedTuple

from hctx_addons.engine.history.shape import Attachment, Part
from hctx_addons.engine.wire.body import Body, Json, dump, elements, join_elements, load


class Declaration(NamedTuple):
    name: str
    description: str
    schema: Json


class Answer(NamedTuple):
    call: Part
    text: str
    images: tuple[Attachment, ...] = ()
    failed: bool = False


class Hiding(NamedTuple):
    """Which calls of a round the client does not get."""

    served: frozenset[str] = frozenset()  # our own tools
    held: frozenset[str] = frozenset()  # tools whose definitions the model has not seen, in lower case

    def among(self, names: Iterable[str | None]) -> list[bool]:
        """A name of None is never hidden. Calls after a held one are held too, as they may need it."""
        hidden, holding = [], False
        for name in names:
            holding = holding or (name is not None and name.lower() in self.held)
            hidden.append(name is not None and (holding or name in self.served))
        return hidden


class Rounds(ABC):
    """A stream's events pass through `relay`, which also rebuilds each round as a plain reply.

    Until the model makes a call that we hide, `relay` returns the very event that it was given.
    """

    named_events: ClassVar[bool] = False  # each event has an `event:` line
    single_use: ClassVar[tuple[str, ...]] = ()  # fields that are valid only with the client's own history
    arguments_key: ClassVar[str] = "arguments"  # in a call
    arguments_are_text: ClassVar[bool] = True  # rather than an object

    def __init__(self, body: Body) -> None:
        self.hiding = Hiding()  # in the present round
        self.finished: list[Json] = []
        self._hidings: list[Hiding] = []  # in each finished round
        self.intervened = False

    # The request.

    @staticmethod
    def is_stored(body: Body) -> bool:
        """Whether the provider keeps the reply, so that the client may go on from it by its id."""
        return False

    @staticmethod
    @abstractmethod
    def can_be_joined(body: Body) -> bool:
        """Whether the model gives one answer, at once and in no fixed schema."""

    @staticmethod
    def leaves_choice(body: Body) -> bool:
        """Whether the model may pick any tool or none."""
        return body.get("tool_choice") in (None, "auto")

    @staticmethod
    @abstractmethod
    def declare(fields: dict[str, Buffer], tools: list[Declaration]) -> None: ...

    @staticmethod
    def forbid_calls(fields: dict[str, Buffer]) -> None:
        fields["tool_choice"] = b'"none"'

    @staticmethod
    @abstractmethod
    def result_items(answers: list[Answer]) -> list[Json]: ...

    @staticmethod
    def continued(theirs: Sequence[Buffer], ours: list[Json]) -> list[Buffer]:
        """The client's history, followed by the rounds so far."""
        return [*theirs, *map(dump, ours)]

    @staticmethod
    def among_results(ours: list[Json], places: list[int], theirs: Buffer) -> list[Buffer]:
        """Our results with the first item of the client's. `places` are our calls' among all calls."""
        return [*map(dump, ours), theirs]

    @staticmethod
    @abstractmethod
    def pieces_in(item: Json) -> list[Json]:
        """Those pieces of an item of the history among which its calls are."""

    @staticmethod
    def named_results_in(item: Json) -> list[Json]:
        """The results in an item of the history, where they repeat their tool's name."""
        return []

    # The reply.

    @abstractmethod
    def relay(self, event: Json) -> list[Json]:
        """What the client gets for this event now."""

    @abstractmethod
    def end_of_stream(self) -> Json | None:
        """The round as a plain reply, or None if it broke off."""

    def before_next_round(self) -> list[Json]:
        return []

    @abstractmethod
    def items_of(self, reply: Json) -> list[Json]:
        """A plain reply as it stands in the next request's history."""

    def note_end(self) -> None:
        """The stream has said that it is complete, in words that are not JSON."""
        return

    def finish(self, reply: Json) -> None:
        self.finished.append(reply)
        self._hidings.append(self.hiding)

    @staticmethod
    @abstractmethod
    def pieces_of(reply: Json) -> list[Json]:
        """Those pieces of a plain reply among which its calls are."""

    @staticmethod
    @abstractmethod
    def called_by(piece: Json) -> str | None:
        """The tool's name, if the piece is a call that we can answer."""

    @staticmethod
    def function_of(piece: Json) -> Json:
        """The part of such a call that has its name and arguments."""
        return piece

    @abstractmethod
    def release(self, call: Json) -> list[Json]:
        """The events that give the client a call of the finished round, which `relay` had kept from it."""

    def name_of(self, call: Part, item: Json) -> str | None:
        """What `called_by` gives, for a call in an item of the history."""
        return call.tool

    def hidden_among(self, pieces: Iterable[Json]) -> list[bool]:
        """For the present round's pieces, from its first."""
        return self.hiding.among(map(self.called_by, pieces))

    def _pieces_with_hidden(self) -> list[list[tuple[Json, bool]]]:
        """For each finished round."""
        rounds = zip(map(self.pieces_of, self.finished), self._hidings, strict=True)
        return [
            list(zip(pieces, hiding.among(map(self.called_by, pieces)), strict=True))
            for pieces, hiding in rounds
        ]

    def _shown_pieces(self) -> list[Json]:
        return [piece for pieces in self._pieces_with_hidden() for piece, hidden in pieces if not hidden]

    @abstractmethod
    def joined(self) -> Json:
        """The rounds as one plain reply without our calls. Its input count is the context's true size."""

    @abstractmethod
    def closing(self) -> list[Json]:
        """The events that end the joined stream."""

    def error_event(self, error: Json) -> Json:
        """A later round's failure, for a stream that has begun."""
        return {"error": error}


def append_tools(fields: dict[str, Buffer], tools: list[Json]) -> None:
    given = fields.get("tools", b"null")
    fields["tools"] = join_elements([*(elements(given) if load(given) else []), *map(dump, tools)])


def data_url(image: Attachment) -> str:
    return f"data:{image.media_type};base64,{image.base64}"


def summed(usages: list[Json | None], *keys: str) -> Json:
    """The last round's usage, with these counts added up over all rounds."""
    reported = list(filter(None, usages))
    totals = {
        key: sum(usage.get(key) or 0 for usage in reported)
        for key in keys
        if any(key in usage for usage in reported)
    }
    return reported[-1] | totals if reported else {}


def with_total(usage: Json, total: str, *parts: str) -> Json:
    return usage | {total: sum(usage.get(part) or 0 for part in parts)}
