"""OpenAI Responses, where a turn is spread over several items."""

from collections.abc import Buffer
from typing import ClassVar

from hctx_addons.engine.history.shape import Message, Part, Role
from hctx_addons.engine.schedule import Caching
from hctx_addons.engine.wire import base
from hctx_addons.engine.wire.base import Purpose, SummariesAt, Wire, as_blocks, count
from hctx_addons.engine.wire.body import Body, Item, Json, opened
from hctx_core.pricing.models import is_newer_gpt
from hctx_core.pricing.usage import Usage

_CALLS = (
    "function_call",
    "custom_tool_call",
    "local_shell_call",
    "shell_call",
    "apply_patch_call",
    "clock_call",
)
_HOSTED_CALLS = ("web_search_call", "file_search_call", "code_interpreter_call", "mcp_call")
_STATE = ("additional_tools", "configuration_update", "current_time_reminder", "reasoning_deadline")
# Two updates in a row are refused, and one may build on the other's changes to the tools.
_BETWEEN_UPDATES = "<hypercontext>Folded steps stood here.</hypercontext>"
_LIFETIMES = {"30m": 1800, "12h": 43_200, "24h": 86_400}


class Responses(Wire):
    name = "responses"
    history_key = "input"
    text_type = "input_text"
    endpoints: ClassVar[dict[str, Purpose]] = {
        "/responses": "turn",
        "/responses/input_tokens": "count",
        "/responses/compact": "compaction",
    }
    server_history_keys = ("previous_response_id", "conversation")
    client_limit = 260_000

    def tool_lists(self, body: Body) -> list[Buffer]:
        first = [item for item in body.items[:1] if b'"additional_tools"' in bytes(item)]
        return super().tool_lists(body) + first

    def caching(self, body: Body) -> Caching:
        options = body.get("prompt_cache_options") or {}
        if is_newer_gpt(self.model(body, "")) and options.get("mode") != "explicit":
            return Caching(marked=True, lifetime=_LIFETIMES.get(options.get("ttl") or "30m"))
        return Caching(lifetime=_LIFETIMES.get(options.get("ttl") or body.get("prompt_cache_retention")))

    def place_marks(
        self,
        fields: dict[str, Buffer],
        items: list[Item],
        summaries: SummariesAt,
        lifetimes: tuple[int, int],
    ) -> None:
        """The provider marks only the end of each request, so after a fold it would find nothing cached."""
        for at in summaries.ends():
            item = opened(items[at]) if at >= 0 else {}
            blocks = as_blocks(item.get("content"), self.text_type)
            if blocks and blocks[-1].get("type") == self.text_type:
                blocks[-1]["prompt_cache_breakpoint"] = {"mode": "explicit"}
                items[at] = item | {"content": blocks}

    def merge_system(self, items: list[Json]) -> list[Json]:
        merged: list[Json] = []
        for item in super().merge_system(items):
            if merged and merged[-1].get("type") == item.get("type") == "configuration_update":
                merged += self.summary_items([_BETWEEN_UPDATES])
            merged.append(item)
        return merged

    def read(self, item: Json) -> Message:
        kind = item.get("type") or "message"
        if kind == "message":
            role: Role = item["role"] if item["role"] in ("user", "assistant") else "system"
            return Message(role, [_part(block) for block in as_blocks(item.get("content"))])
        if kind == "reasoning":
            blocks = [*(item.get("summary") or []), *(item.get("content") or [])]
            return Message(
                "assistant", [Part("thinking", "\n".join(block.get("text", "") for block in blocks))]
            )
        if kind in _CALLS:
            given = item.get("input", item.get("action", item.get("operation")))
            arguments = base.parsed_arguments(item["arguments"]) if "arguments" in item else given
            call = Part(
                "call", tool=item.get("name") or kind, call_id=item.get("call_id", ""), arguments=arguments
            )
            call.namespace = str(item.get("namespace") or "")
            # Its output may come many steps later, and is refused without it.
            return Message("assistant", [call, Part("opaque")] if item.get("async") else [call])
        if kind.removesuffix("_output") in _CALLS:
            output = [_part(block) for block in as_blocks(item.get("output"))]
            call_id, failed = (
                item.get("call_id") or item.get("id", ""),
                item.get("status") == "failed" or None,
            )
            return Message("user", base.result_of(output, call_id, failed))
        if kind in _HOSTED_CALLS:
            return Message("assistant", [Part("media", base.spelled_out(item))])
        if kind in _STATE:
            return Message("system", [base.opaque(item)])
        if kind == "compaction":
            return Message("user", [Part("compaction", base.spelled_out(item))])
        return _unknown(item, kind)

    def without_thinking(self, item: Json) -> Json | None:
        # An item's id ties it to the reasoning item before it.
        return None if item.get("type") == "reasoning" else {key: item[key] for key in item if key != "id"}

    def summary_items(self, texts: list[str]) -> list[Json]:
        return [
            {"type": "message", "role": "user", "content": as_blocks(text, "input_text")} for text in texts
        ]

    def change_result(self, item: Json, number: int, text: str, keep: bool) -> None:
        if item["type"] in ("function_call_output", "custom_tool_call_output"):
            item["output"] = base.extended(item.get("output"), text, "input_text") if keep else text

    def usage(self, events: list[Json]) -> Usage | None:
        counts = next(
            filter(None, ((event.get("response") or event).get("usage") for event in reversed(events))), None
        )
        if not counts:
            return None
        details = counts.get("input_tokens_details")
        read, written = count(details, "cached_tokens"), count(details, "cache_write_tokens")
        for_long = count(details, "cache_write_tokens_details", "ttl_12h_tokens")
        return Usage(count(counts, "input_tokens"), read, written, for_long, count(counts, "output_tokens"))


def _part(block: Json) -> Part:
    kind = block.get("type")
    if kind in ("text", "input_text", "output_text", "refusal"):
        return Part("text", block.get("text") or block.get("refusal", ""))
    if kind in ("input_image", "input_file"):
        return base.media_at(block.get("image_url") or block.get("file_data"), block)
    if "outcome" in block:  # of one command of a shell call
        outcome = block["outcome"]
        status = f"Exit code: {outcome['exit_code']}" if outcome["type"] == "exit" else outcome["type"]
        return Part("text", "\n".join(filter(None, (status, block.get("stdout"), block.get("stderr")))))
    return base.opaque(block)


def _unknown(item: Json, kind: str) -> Message:
    """Its step stays whole. A call is still paired, so that no cut parts it from its output."""
    parts, call_id = [base.opaque(item)], item.get("call_id")
    # A reference is mostly to the model's reasoning, which must stay with the item after it.
    if kind.endswith("_call") or kind in ("program", "item_reference"):
        paired = [Part("call", tool=kind, call_id=call_id, arguments={})] if call_id else []
        return Message("assistant", parts + paired)
    return Message("user", parts + ([Part("result", call_id=call_id)] if call_id else []))
