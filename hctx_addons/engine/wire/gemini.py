"""Gemini's generateContent, bare or inside the Code Assist wrapper."""

import json
import re
from functools import cache
from typing import Any, ClassVar

from hctx_addons.engine.history.shape import Message, Part
from hctx_addons.engine.wire import base
from hctx_addons.engine.wire.base import Purpose, Wire, count
from hctx_addons.engine.wire.body import Body, Json
from hctx_core.pricing.usage import Usage

# What the provider ran itself folds with its turn.
_HOSTED = ("executableCode", "codeExecutionResult", "toolCall", "toolResponse")


class Gemini(Wire):
    name = "gemini"
    history_key = "contents"
    endpoints: ClassVar[dict[str, Purpose]] = {
        ":generateContent": "turn",
        ":streamGenerateContent": "turn",
        ":countTokens": "count",
    }
    wrappers = ("request", "generateContentRequest", "generate_content_request")
    server_history_keys = ("cachedContent", "cached_content")

    def model(self, body: Body, path: str) -> str:
        return base.model_in_path(path) or super().model(body, path)

    def read(self, item: Json) -> Message:
        parts = [part for block in item.get("parts") or [] for part in _parts(block)]
        return Message("assistant" if item.get("role") == "model" else "user", parts)

    def summary_items(self, texts: list[str]) -> list[Json]:
        return [{"role": "user", "parts": [{"text": text} for text in texts]}]

    def change_result(self, item: Json, number: int, text: str, keep: bool) -> None:
        result = list(filter(None, (field(part, "functionResponse") for part in item["parts"])))[number]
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


@cache
def _snake_case(name: str) -> str:
    return re.sub("[A-Z]", r"_\g<0>", name).lower()


def spellings(name: str) -> tuple[str, str]:
    """A request may spell any field as `inlineData` or as `inline_data`."""
    return name, _snake_case(name)


def field(holder: Body | Json | None, name: str) -> Any:
    return holder and (holder.get(name) or holder.get(_snake_case(name)))


def _parts(block: Json) -> list[Part]:
    if call := field(block, "functionCall"):
        return [Part("call", tool=call["name"], call_id=call.get("id", ""), arguments=call.get("args", {}))]
    if result := field(block, "functionResponse"):
        response = result.get("response") or {}
        only = next(iter(response.values())) if len(response) == 1 else None
        text = Part("text", only if isinstance(only, str) else json.dumps(response, ensure_ascii=False))
        inner = [part for content in result.get("parts") or [] for part in _parts(content)]
        return base.result_of(
            [text, *inner], result.get("id", ""), bool(response.get("error")) or None, result["name"]
        )
    if blob := field(block, "inlineData"):
        # Google's Python SDK writes the URL-safe alphabet, and the API needs no padding.
        data = blob["data"].replace("-", "+").replace("_", "/")
        return [base.media(field(blob, "mimeType"), data + "=" * (-len(data) % 4), block)]
    if "text" in block:
        return [Part("thinking" if block.get("thought") else "text", block["text"])]
    unsigned = {key: block[key] for key in block if key not in ("thought", *spellings("thoughtSignature"))}
    if any(field(block, name) for name in ("fileData", *_HOSTED)):
        return [Part("media", base.spelled_out(unsigned))]
    return [base.opaque(block)] if unsigned else []
