"""Rounds of Anthropic Messages."""

from collections.abc import Buffer, Sequence

from hctx_addons.engine.wire import cache_marks
from hctx_addons.engine.wire.anthropic import INPUT_COUNTS, updated_usage
from hctx_addons.engine.wire.base import as_blocks, parsed_arguments
from hctx_addons.engine.wire.body import Body, Json, dump, load
from hctx_addons.engine.wire.rounds.base import Answer, Declaration, Rounds, append_tools, summed


class AnthropicRounds(Rounds):
    named_events = True
    single_use = ("fallback_credit_token",)
    arguments_key, arguments_are_text = "input", False

    def __init__(self, body: Body) -> None:
        super().__init__(body)
        self._message: Json = {}
        self._blocks: dict[int, Json] = {}
        self._shown: dict[int, int] = {}  # this round's block indexes, as the client knows them
        self._shown_count = 0
        self._ending: Json | None = None

    @staticmethod
    def can_be_joined(body: Body) -> bool:
        return not (body.get("output_format") or (body.get("output_config") or {}).get("format"))

    @staticmethod
    def leaves_choice(body: Body) -> bool:
        return bool((body.get("tool_choice") or {}).get("type", "auto") == "auto")

    @staticmethod
    def declare(fields: dict[str, Buffer], tools: list[Declaration]) -> None:
        append_tools(
            fields,
            [{"name": name, "description": about, "input_schema": schema} for name, about, schema in tools],
        )

    @staticmethod
    def forbid_calls(fields: dict[str, Buffer]) -> None:
        fields["tool_choice"] = dump({"type": "none"})

    @staticmethod
    def result_items(answers: list[Answer]) -> list[Json]:
        return [{"role": "user", "content": list(map(_result, answers))}]

    @staticmethod
    def continued(theirs: Sequence[Buffer], ours: list[Json]) -> list[Buffer]:
        return cache_marks.moved_to_end(theirs, [*map(dump, ours)])

    @staticmethod
    def among_results(ours: list[Json], places: list[int], theirs: Buffer) -> list[Buffer]:
        message = load(theirs)
        return [dump(message | {"content": ours[0]["content"] + message["content"]})]

    @staticmethod
    def pieces_in(item: Json) -> list[Json]:
        return as_blocks(item.get("content"))

    @staticmethod
    def pieces_of(reply: Json) -> list[Json]:
        return list(reply["content"])

    @staticmethod
    def called_by(piece: Json) -> str | None:
        return piece.get("name") if piece.get("type") == "tool_use" else None

    def relay(self, event: Json) -> list[Json]:
        kind = event.get("type")
        if kind == "message_start":
            self._message, self._blocks, self._shown, self._ending = dict(event["message"]), {}, {}, None
            return [] if self.finished else [event]
        if kind == "message_delta":
            self._ending = event
            usage = updated_usage(self._message.get("usage"), event.get("usage"))
            self._message |= event["delta"] | {"usage": usage}
        if kind in ("message_delta", "message_stop"):
            return [] if self.intervened else [event]
        if "index" not in event:
            return [event]
        index = event["index"]
        if kind == "content_block_start":
            self._blocks[index] = dict(event["content_block"])
            if self.hidden_among(self._blocks.values())[-1]:
                self.intervened = True
            else:
                self._shown[index], self._shown_count = self._shown_count, self._shown_count + 1
        elif kind == "content_block_delta":
            _grow(self._blocks[index], event["delta"])
        shown = self._shown.get(index)
        if event.get("incomplete"):  # the block is withdrawn, and the next one takes its index
            del self._blocks[index]
            if self._shown.pop(index, None) is not None:
                self._shown_count -= 1
        if not self.intervened:
            return [event]
        return [] if shown is None else [event | {"index": shown}]

    def release(self, call: Json) -> list[Json]:
        index, self._shown_count = self._shown_count, self._shown_count + 1
        delta = {"type": "input_json_delta", "partial_json": dump(call["input"]).decode()}
        return [
            {"type": "content_block_start", "index": index, "content_block": call | {"input": {}}},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]

    def end_of_stream(self) -> Json | None:
        for block in self._blocks.values():
            if encoded := block.pop("partial_json", ""):
                block["input"] = parsed if isinstance(parsed := parsed_arguments(encoded), dict) else {}
        message, self._message = self._message, {}
        return message | {"content": list(self._blocks.values())} if message and self._ending else None

    def items_of(self, reply: Json) -> list[Json]:
        blocks = [block for block in reply["content"] if block.get("type") != "text" or block["text"].strip()]
        return [{"role": "assistant", "content": blocks}] if blocks else []

    def joined(self) -> Json:
        content = self._shown_pieces()
        message = self.finished[-1] | {"id": self.finished[0].get("id"), "content": content}
        if message.get("stop_reason") == "tool_use" and all(block["type"] != "tool_use" for block in content):
            message["stop_reason"] = "end_turn"
        return message | {"usage": summed([reply.get("usage") for reply in self.finished], "output_tokens")}

    def closing(self) -> list[Json]:
        message, ending = self.joined(), self._ending or {}
        # Every count is given, so that none of the first round's is left standing.
        usage = dict.fromkeys(INPUT_COUNTS, 0)
        delta = ending.get("delta", {}) | {"stop_reason": message["stop_reason"]}
        return [ending | {"delta": delta, "usage": usage | message["usage"]}, {"type": "message_stop"}]

    def error_event(self, error: Json) -> Json:
        return {"type": "error", "error": {"type": "api_error"} | error}


def _grow(block: Json, delta: Json) -> None:
    for key, value in delta.items():
        if key == "citation":
            block["citations"] = [*(block.get("citations") or []), value]
        elif key != "type" and isinstance(value, str):
            block[key] = (block.get(key) or "") + value


def _result(answer: Answer) -> Json:
    images = [
        {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image.base64}}
        for image in answer.images
    ]
    content = [{"type": "text", "text": answer.text}, *images] if images else answer.text
    return {
        "type": "tool_result",
        "tool_use_id": answer.call.call_id,
        "content": content,
        "is_error": answer.failed,
    }
