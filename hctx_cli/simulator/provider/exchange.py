"""A request and its reply, in one shape for all wire formats."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any, Literal

type Json = dict[str, Any]
type Kind = Literal["tool", "text", "thinking", "call", "result", "image", "other"]

BYTES_PER_TOKEN = 3
IMAGE_TOKENS = 1500


def canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False, separators=(",", ":"))


def fingerprint(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="surrogatepass")).hexdigest()[:20]


def count_tokens(text: str) -> int:
    return len(text.encode(errors="surrogatepass")) // BYTES_PER_TOKEN + 3


class Refusal(Exception):
    """An error that the provider answers with, in its API's own shape."""

    def __init__(self, message: str, status: int = 400, code: str | None = None) -> None:
        super().__init__(message)
        self.message, self.status, self.code = message, status, code


def require(condition: object, message: str) -> None:
    if not condition:
        raise Refusal(message)


@dataclass(slots=True)
class Piece:
    """One block of what the model sees."""

    role: str  # system, user or assistant
    kind: Kind
    text: str  # of an image, its data
    name: str = ""  # of a tool or a call
    call_id: str = ""
    signature: str = ""
    cache_seconds: int = 0  # the lifetime of a cache mark on this block

    @property
    def tokens(self) -> int:
        return IMAGE_TOKENS if self.kind == "image" else count_tokens(self.text)

    def after(self, prefix: str) -> str:
        """The fingerprint of a prefix that ends with this block."""
        return fingerprint(prefix, self.role, self.kind, self.name, self.call_id, self.text)


@dataclass
class Prompt:
    wire: str
    model: str
    pieces: list[Piece]
    must_think: bool = False
    cache_seconds: int | None = 600  # how long every prefix is kept; None where only marked ones are
    bills_cache_writes: bool = False

    @property
    def signs_thinking(self) -> bool:
        """Claude does, also behind a gateway that speaks Chat Completions."""
        return self.wire == "anthropic" or (self.wire == "chat" and "claude" in self.model)

    @property
    def text(self) -> str:
        return "\n".join("[image]" if piece.kind == "image" else piece.text for piece in self.pieces)

    @property
    def tokens(self) -> int:
        return sum(piece.tokens for piece in self.pieces)

    @property
    def tools(self) -> list[str]:
        return [piece.name for piece in self.of_kind("tool")]

    def of_kind(self, kind: Kind) -> list[Piece]:
        return [piece for piece in self.pieces if piece.kind == kind]


@dataclass(frozen=True)
class Call:
    name: str
    arguments: Json | str = field(default_factory=dict)  # a string is the input of a Responses custom tool
    id: str = ""
    namespace: str = ""


@dataclass(frozen=True)
class Reply:
    """What a script answers. The provider fills in the ids and signatures."""

    text: str = ""
    calls: tuple[Call, ...] = ()
    thinking: str = ""
    id: str = ""
    signatures: tuple[str, ...] = ()

    @property
    def thoughts(self) -> list[str]:
        """Anthropic sends each paragraph as a block of its own, with its own signature."""
        return self.thinking.split("\n\n") if self.thinking else []


@dataclass(frozen=True)
class Usage:
    uncached: int = 0
    read: int = 0
    written: int = 0  # including `written_for_an_hour`
    written_for_an_hour: int = 0
    output: int = 0

    @property
    def input(self) -> int:
        return self.uncached + self.read + self.written

    def input_cost(self, read_price: float = 0.1) -> float:
        """In units of one uncached input token."""
        return self.uncached + self.read * read_price + self.written * 1.25 + self.written_for_an_hour * 0.75


@dataclass
class Exchange:
    """One request as it was received, and what became of it."""

    path: str
    headers: dict[str, str]  # names in lower case
    raw: bytes = b""  # still compressed, if it came so
    method: str = "POST"
    body: Json = field(default_factory=dict)
    counts_only: bool = False
    prompt: Prompt = field(default_factory=lambda: Prompt("", "", []))
    refusal: Refusal | None = None
    reply: Reply = Reply()
    usage: Usage = Usage()
    sent: bytes = b""  # the response's body as it went out over HTTP

    @property
    def text(self) -> str:
        return self.prompt.text
