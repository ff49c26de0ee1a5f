"""Anthropic Messages."""

from collections.abc import Buffer
from typing import ClassVar

from hctx_addons.engine.history.shape import Message, Part
from hctx_addons.engine.schedule import Caching
from hctx_addons.engine.wire import base, bedrock, cache_marks
from hctx_addons.engine.wire.base import Purpose, SummariesAt, Wire, as_blocks, count
from hctx_addons.engine.wire.body import Body, Item, Json
from hctx_addons.engine.wire.cache_marks import Place
from hctx_core.pricing.usage import Usage

_THINKING = ("thinking", "redacted_thinking")
_HOSTED_CALLS = ("server_tool_use", "mcp_tool_use")
INPUT_COUNTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class Anthropic(Wire):
    name = "anthropic"
    history_key = "messages"
    endpoints: ClassVar[dict[str, Purpose]] = {
        "/messages": "turn",
        "/messages/count_tokens": "count",
        "count-tokens:rawPredict": "count",
        ":rawPredict": "turn",
        ":streamRawPredict": "turn",
    }
    server_history_keys = ("thread",)
    system_follows_user = True

    def purpose_at(self, path: str) -> Purpose | None:
        return "turn" if bedrock.claude_at(path) else super().purpose_at(path)

    def model(self, body: Body, path: str) -> str:
        return super().model(body, path) or bedrock.claude_at(path) or base.model_in_path(path)

    def caching(self, body: Body) -> Caching:
        return cache_marks.asked_for(body)

    def thinks_manually(self, body: Body) -> bool:
        return bool((body.get("thinking") or {}).get("type") == "enabled")

    def read(self, item: Json) -> Message:
        if item["role"] not in ("user", "assistant", "system"):
            return Message("user", [base.opaque(item)])
        parts = [part for block in as_blocks(item.get("content")) for part in _parts(block)]
        if item["role"] == "system" and item.get("output_config"):  # a setting, which must last
            parts.append(Part("opaque"))
        return Message(item["role"], parts)

    def without_thinking(self, item: Json) -> Json:
        kept = [block for block in as_blocks(item["content"]) if block.get("type") not in _THINKING]
        # An empty turn is refused, and leaving it out could put a system entry before a user's.
        return item | {"content": kept or [{"type": "text", "text": "…"}]}

    def is_turn_scoped(self, item: Json) -> bool:
        return item.get("clear_at") == "next_user_message"

    def merge_system(self, items: list[Json]) -> list[Json]:
        return base.merged_blocks(items)

    def place_marks(
        self,
        fields: dict[str, Buffer],
        items: list[Item],
        summaries: SummariesAt,
        lifetimes: tuple[int, int],
    ) -> None:
        at, number = summaries
        cache_marks.place(fields, items, Place(at, number - 1), Place(at - 1), lifetimes)

    def shorten_marks(self, fields: dict[str, Buffer], items: list[Buffer]) -> None:
        cache_marks.shorten(fields, items)

    def summary_items(self, texts: list[str]) -> list[Json]:
        return [{"role": "user", "content": [{"type": "text", "text": text} for text in texts]}]

    def change_result(self, item: Json, number: int, text: str, keep: bool) -> None:
        result = [block for block in item["content"] if block.get("type") == "tool_result"][number]
        result["content"] = base.extended(result.get("content"), text) if keep else text

    def usage(self, events: list[Json]) -> Usage | None:
        counts = _final_counts(events)
        return _usage(counts) if counts else None

    def compactions(self, events: list[Json]) -> list[Usage]:
        iterations = _final_counts(events).get("iterations") or []
        return [_usage(each) for each in iterations if each.get("type") == "compaction"]


def _final_counts(events: list[Json]) -> Json:
    counts: Json = {}
    for event in events:
        counts = updated_usage(counts, (event.get("message") or event).get("usage"))
    return counts


def _usage(counts: Json) -> Usage:
    read, written = count(counts, "cache_read_input_tokens"), count(counts, "cache_creation_input_tokens")
    for_an_hour = count(counts, "cache_creation", "ephemeral_1h_input_tokens")
    total = count(counts, "input_tokens") + read + written
    return Usage(total, read, written, for_an_hour, count(counts, "output_tokens"))


def updated_usage(known: Json | None, reported: Json | None) -> Json:
    """A stream's later counts replace the earlier. Some gateways end with a zero for every input count."""
    given = {key: value for key, value in (reported or {}).items() if value is not None}
    counts_input = any(map(given.get, INPUT_COUNTS))
    return (known or {}) | {key: value for key, value in given.items() if value or counts_input}


def _parts(block: Json) -> list[Part]:
    kind = block.get("type", "")
    if kind == "text":
        return [Part("text", block["text"])]
    if kind in _THINKING:
        return [Part("thinking", block.get("thinking", ""))]
    if kind == "tool_use":
        return [Part("call", tool=block["name"], call_id=block["id"], arguments=block.get("input"))]
    if kind == "tool_result":
        inner = [part for content in as_blocks(block.get("content")) for part in _parts(content)]
        if block.get("status") == "running":  # later steps may answer this call again, so it must stay
            inner.append(Part("opaque"))
        failed = block.get("status") == "failed" or block.get("is_error")
        return base.result_of(inner, block["tool_use_id"], None if failed is None else bool(failed))
    if kind in ("image", "document") and (source := block.get("source", {})).get("type") == "base64":
        return [base.media(source["media_type"], source["data"], block)]
    if kind in ("image", "document", "search_result"):
        return [Part("media", base.spelled_out(block))]
    # What the provider ran itself folds with its turn. A tool search does not: it declares tools.
    if kind in _HOSTED_CALLS or (kind.endswith("_tool_result") and kind != "tool_search_tool_result"):
        return [Part("media", base.spelled_out(block))]
    if kind == "compaction":  # one that failed has no content, and replaces nothing
        return [Part("compaction", base.spelled_out(block))] if block.get("content") else []
    return [base.opaque(block)]
