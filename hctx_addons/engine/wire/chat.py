"""OpenAI Chat Completions, and the many APIs modelled on it."""

from collections.abc import Buffer
from typing import ClassVar

from hctx_addons.engine.history.shape import Message, Part
from hctx_addons.engine.schedule import HOUR, Caching
from hctx_addons.engine.wire import base, cache_marks
from hctx_addons.engine.wire.base import Purpose, SummariesAt, Wire, as_blocks, count
from hctx_addons.engine.wire.body import Body, Item, Json, opened
from hctx_addons.engine.wire.cache_marks import Place
from hctx_core.pricing.usage import Usage

# Where gateways carry Claude's signed thinking. Plain `reasoning_content` is required back, and so stays.
_SIGNED_THINKING = ("reasoning_details", "thinking_blocks", "reasoning")


class Chat(Wire):
    name = "chat"
    history_key = "messages"
    endpoints: ClassVar[dict[str, Purpose]] = {"/chat/completions": "turn"}

    def caching(self, body: Body) -> Caching:
        if (body.get("prompt_cache_options") or {}).get("ttl") == "1h":  # Kimi's
            return Caching(lifetime=HOUR)
        return cache_marks.asked_for(body)

    def read(self, item: Json) -> Message:
        role, content = item["role"], [_part(block) for block in as_blocks(item.get("content"))]
        if role == "tool":
            return Message(
                "user", base.result_of(content, item.get("tool_call_id", ""), tool=item.get("name", ""))
            )
        if role in ("system", "developer"):
            return Message("system", content)
        if role != "assistant":
            return Message("user", content if role == "user" else [base.opaque(item)])
        reasoning = item.get("reasoning_content") or item.get("reasoning")
        thinking = [Part("thinking", reasoning)] if isinstance(reasoning, str) else []
        if not thinking and any(map(item.get, _SIGNED_THINKING)):
            thinking = [Part("thinking")]
        unknown = [base.opaque({key: item[key]}) for key in ("function_call", "audio") if item.get(key)]
        return Message(
            "assistant", [*thinking, *content, *unknown, *map(_call, item.get("tool_calls") or [])]
        )

    def without_thinking(self, item: Json) -> Json:
        # LiteLLM repeats the text of its blocks as `reasoning_content`.
        dropped = (*_SIGNED_THINKING, *(["reasoning_content"] if item.get("thinking_blocks") else []))
        return {key: value for key, value in item.items() if key not in dropped}

    def place_marks(
        self,
        fields: dict[str, Buffer],
        items: list[Item],
        summaries: SummariesAt,
        lifetimes: tuple[int, int],
    ) -> None:
        end, lasting = summaries.ends()
        for at in {end, max(0, lasting)}:  # a string cannot carry a mark
            message = opened(items[at])
            items[at] = message | {"content": as_blocks(message["content"])}
        cache_marks.place(fields, items, Place(end), Place(lasting), lifetimes)

    def merge_system(self, items: list[Json]) -> list[Json]:
        if any(item.keys() - {"role", "content", "name"} for item in items):
            return base.last_of_each(items)  # fields of the client's own cannot be merged
        merged = base.merged_blocks(items)
        # Many providers take only a string here.
        for item in merged:
            if all(block.get("type") == "text" for block in item["content"]):
                item["content"] = "\n\n".join(block["text"] for block in item["content"])
        return merged

    def summary_items(self, texts: list[str]) -> list[Json]:
        return [{"role": "user", "content": text} for text in texts]

    def change_result(self, item: Json, number: int, text: str, keep: bool) -> None:
        item["content"] = base.extended(item.get("content"), text) if keep else text

    def usage(self, events: list[Json]) -> Usage | None:
        # Kimi reports it inside the last choice.
        holders = (holder for event in reversed(events) for holder in (event, *(event.get("choices") or [])))
        counts = next(filter(None, (holder.get("usage") for holder in holders)), None)
        if not counts:
            return None
        details = counts.get("prompt_tokens_details")
        read = (
            count(details, "cached_tokens")
            or count(counts, "prompt_cache_hit_tokens")
            or count(counts, "cached_tokens")
        )
        written = count(details, "cache_write_tokens") or count(details, "cache_creation_input_tokens")
        prompt = count(counts, "prompt_tokens")
        # xAI and Google count reasoning only in the total.
        output = max(count(counts, "completion_tokens"), count(counts, "total_tokens") - prompt)
        return Usage(prompt, read, written, output=output)


def _part(block: Json) -> Part:
    kind = block.get("type")
    if kind in ("text", "refusal"):
        return Part("text", block[kind])
    if kind == "thinking":  # Mistral's
        return Part("thinking", "".join(inner.get("text", "") for inner in as_blocks(block.get(kind))))
    if kind == "image_url":
        return base.media_at(block[kind]["url"] if isinstance(block[kind], dict) else block[kind], block)
    if kind == "file":
        return base.media_at(block[kind].get("file_data"), block)
    return base.opaque(block)


def _call(call: Json) -> Part:
    tool = call.get("function") or call["custom"]
    arguments = base.parsed_arguments(tool["arguments"]) if "arguments" in tool else tool.get("input")
    return Part("call", tool=tool["name"], call_id=call.get("id", ""), arguments=arguments)
