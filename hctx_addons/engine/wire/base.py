"""What a wire format must be able to do, and the pieces that several of them share."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Buffer, Iterable
from typing import Any, ClassVar, Literal, NamedTuple

from hctx_addons.engine.history.shape import Attachment, Message, Part
from hctx_addons.engine.schedule import Caching
from hctx_addons.engine.wire.body import Body, Item, Json, dump, load
from hctx_core.pricing.usage import Usage

type Purpose = Literal["turn", "count", "compaction"]

_DATA_URL = re.compile(r"data:([^;,]+);base64,")


class SummariesAt(NamedTuple):
    item: int
    summaries: int

    def ends(self) -> tuple[int, int]:
        """If each is an item: the last of them, and the last item before them, which outlasts a merge."""
        return self.item + self.summaries - 1, self.item - 1


class Wire(ABC):
    name: ClassVar[str]
    history_key: ClassVar[str]
    endpoints: ClassVar[dict[str, Purpose]]  # by how the path ends
    text_type: ClassVar[str] = "text"  # of a block of the user's text
    wrappers: ClassVar[tuple[str, ...]] = ()
    server_history_keys: ClassVar[tuple[str, ...]] = ()
    # A system entry may stand only between a user's turn and a reply.
    system_follows_user: ClassVar[bool] = False
    # Tokens at which its usual client compacts, whatever the window.
    client_limit: ClassVar[int | None] = None

    def purpose_at(self, path: str) -> Purpose | None:
        return next((purpose for ending, purpose in self.endpoints.items() if path.endswith(ending)), None)

    def body(self, content: bytes) -> Body:
        return Body(content, self.history_key, self.wrappers)

    def model(self, body: Body, path: str) -> str:
        return str(body.get("model") or "")

    def held_by_server(self, body: Body) -> bool:
        return any(map(body.get, self.server_history_keys))

    def tool_lists(self, body: Body) -> list[Buffer]:
        """Each piece of the request that may declare tools."""
        return [body.fields.get("tools", b"[]")]

    def caching(self, body: Body) -> Caching:
        return Caching()

    def thinks_manually(self, body: Body) -> bool:
        """Whether the open turn must begin with a thinking block."""
        return False

    def without_thinking(self, item: Json) -> Json | None:
        """The item as it is valid with no reasoning, or None if that is all it is."""
        return item

    def is_turn_scoped(self, item: Json) -> bool:
        """Whether a system entry ends with the user's next message, as it has by the time it is folded."""
        return False

    def merge_system(self, items: list[Json]) -> list[Json]:
        """Folded system entries, without repeats."""
        return last_of_each(items)

    def ending_with(self, items: list[Buffer], text: str) -> list[Buffer]:
        """The items, then the text in the user's role: within their last message, if that is the user's."""
        last = load(items[-1]) if items else {}
        if last.get("role") == "user" and "content" in last:
            return [*items[:-1], dump(last | {"content": extended(last["content"], text, self.text_type)})]
        return [*items, *map(dump, self.summary_items([text]))]

    def place_marks(
        self,
        fields: dict[str, Buffer],
        items: list[Item],
        summaries: SummariesAt,
        lifetimes: tuple[int, int],
    ) -> None:
        """Ask the provider to cache up to the last summary.

        `lifetimes` are for what comes before and after that point. Most providers need no asking.
        """
        return

    def compactions(self, events: list[Json]) -> list[Usage]:
        """What the provider billed for summaries of its own, beside the reply's `usage`."""
        return []

    def shorten_marks(self, fields: dict[str, Buffer], items: list[Buffer]) -> None:
        """Ask the provider to cache an unfolded history for five minutes only."""
        return

    @abstractmethod
    def read(self, item: Json) -> Message: ...

    @abstractmethod
    def summary_items(self, texts: list[str]) -> list[Json]:
        """The texts in the user's role, each a unit of its own, so that a cache can keep the earlier ones."""

    @abstractmethod
    def change_result(self, item: Json, number: int, text: str, keep: bool) -> None:
        """Put text into the item's result of that number, after what it holds or in its place."""

    @abstractmethod
    def usage(self, events: list[Json]) -> Usage | None:
        """From a whole reply, or from those events of a stream that mention usage."""


def as_blocks(content: Any, text_type: str = "text") -> list[Json]:
    if isinstance(content, str):
        return [{"type": text_type, "text": content}]
    return list(content or [])


def unmarked(block: Json) -> Json:
    return {
        key: value for key, value in block.items() if key not in ("cache_control", "prompt_cache_breakpoint")
    }


def spelled_out(block: Json) -> str:
    return json.dumps(unmarked(block), ensure_ascii=False, sort_keys=True)


def opaque(block: Json) -> Part:
    return Part("opaque", spelled_out(block))


def media(media_type: Any, base64: Any, block: Json) -> Part:
    """An image or file that is in the request. A malformed one is kept as it was written."""
    if isinstance(media_type, str) and isinstance(base64, str):
        return Part("media", attachments=(Attachment(media_type, base64),))
    return Part("media", spelled_out(block))


def media_at(url: Any, block: Json) -> Part:
    """An image or file in a data URL. One that is only linked to is kept as its link."""
    if isinstance(url, str) and (found := _DATA_URL.match(url)):
        return media(found[1], url[found.end() :], block)
    return Part("media", spelled_out(block))


def result_of(parts: list[Part], call_id: str, failed: bool | None = None, tool: str = "") -> list[Part]:
    """One result made of its content's parts, followed by those that we do not know."""
    text = "\n".join(part.text for part in parts if part.text)
    attachments = tuple(attachment for part in parts for attachment in part.attachments)
    result = Part("result", text, tool, call_id, failed=failed, attachments=attachments)
    return [result, *(Part("opaque") for part in parts if part.kind == "opaque")]


def extended(content: Any, text: str, text_type: str = "text") -> str | list[Json]:
    if isinstance(content, list):
        return [*content, {"type": text_type, "text": text}]
    return f"{content or ''}\n\n{text}"


def parsed_arguments(encoded: Any) -> Any:
    try:
        return load(encoded.encode(errors="backslashreplace")) if isinstance(encoded, str) else encoded
    except (ValueError, RecursionError):
        return encoded


def last_of_each(values: Iterable[Json]) -> list[Json]:
    """Without repeats. The last one counts: a mode that was left and entered again is in force."""
    distinct: dict[bytes, Json] = {}
    for value in values:
        key = dump(value)
        distinct.pop(key, None)
        distinct[key] = value
    return list(distinct.values())


def merged_blocks(items: list[Json]) -> list[Json]:
    """Messages that have a role and content, as one."""
    if not items:
        return []
    blocks = last_of_each(unmarked(block) for item in items for block in as_blocks(item.get("content")))
    merged: Json = {}
    for key, value in (member for item in items for member in item.items()):
        both_objects = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merged[key] | value if both_objects else value
    return [merged | {"content": blocks}]


def count(section: Any, *keys: str) -> int:
    """A number under nested keys; providers send null and leave keys out as they please."""
    for key in keys:
        section = section.get(key) if isinstance(section, dict) else None
    return section if isinstance(section, int) and 0 <= section < 2**40 else 0


def model_in_path(path: str) -> str:
    found = re.search(r"/models/([^/:]+):", path)
    return found[1] if found else ""
