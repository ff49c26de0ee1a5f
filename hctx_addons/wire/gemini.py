"""Gemini's generateContent, bare or inside the Code Assist wrapper."""

import json
from typing import Any, ClassVar

from hctx_addons.fold.shape import Attachment, Message, Part
from hctx_addons.wire import base
from hctx_addons.wire.base import Purpose, Wire, count
from hctx_addons.wire.body import Body, Json
from hctx_core.usage import Usage


class Gemini(Wire):
    name = "gemini"
    history_key = "contents"
    endpoints: ClassVar[dict[str, Purpose]] = {
        ":generateContent": "turn",
        ":streamGenerateContent": "turn",
        ":countTokens": "count",
    }
    wrappers = ("request", "generateContentRequest")
    server_history_keys = ("cachedContent", "cached_content")

    def model(self, body: Body, path: str) -> str:
        return base.model_in_path(path) or super().model(body, path)

    def read(self, item: Json) -> Message:
        parts = [part for block in item.get("parts") or [] for part in _parts(block)]
        return Message("assistant" if item.get("role") == "model" else "user", parts)

    def summary_items(self, texts: list[str]) -> list[Json]:
        return [{"role": "user", "parts": [{"text": text} for text in texts]}]

    def change_result(self, item: Json, number: int, text: str, keep: bool) -> None:
        result = list(filter(None, (_field(part, "function", "response") for part in item["parts"])))[number]
        response = result.setdefault("response", {})
        if not keep:
            result["response"] = {"error" if response.get("error") else "output": text}
            return
        key = "output" if isinstance(response.get("output"), str) else "hypercontext"
        response[key] = base.extended(response.get(key), text)

    def usage(self, events: list[Json]) -> Usage | None:
        reports = ((event.get("response") or event).get("usageMetadata") for event in reversed(events))
        counts = next((report for report in reports if count(report, "promptTokenCount")), None)
        if not counts:
            return None
        output = count(counts, "candidatesTokenCount") + count(counts, "thoughtsTokenCount")
        return Usage(
            count(counts, "promptTokenCount"), count(counts, "cachedContentTokenCount"), output=output
        )


def _field(block: Json, first: str, second: str) -> Any:
    """The API takes both `inlineData` and `inline_data`."""
    return block.get(first + second.title()) or block.get(f"{first}_{second}")


def _parts(block: Json) -> list[Part]:
    if call := _field(block, "function", "call"):
        return [Part("call", tool=call["name"], call_id=call.get("id", ""), arguments=call.get("args", {}))]
    if result := _field(block, "function", "response"):
        response = result.get("response") or {}
        only = next(iter(response.values())) if len(response) == 1 else None
        text = Part("text", only if isinstance(only, str) else json.dumps(response, ensure_ascii=False))
        inner = [part for content in result.get("parts") or [] for part in _parts(content)]
        return base.result_of(
            [text, *inner], result.get("id", ""), bool(response.get("error")), result["name"]
        )
    if data := _field(block, "inline", "data"):
        return [Part("media", attachments=(Attachment(_field(data, "mime", "type"), data["data"]),))]
    if _field(block, "file", "data"):
        return [Part("media", base.spelled_out(block))]
    if "text" in block:
        return [Part("thinking" if block.get("thought") else "text", block["text"])]
    return [base.opaque(block)]
