"""Rounds of OpenAI Responses."""

from collections.abc import Buffer

from hctx_addons.engine.history.shape import Part
from hctx_addons.engine.wire.body import Body, Json
from hctx_addons.engine.wire.rounds.base import (
    Answer,
    Declaration,
    Rounds,
    append_tools,
    data_url,
    summed,
    with_total,
)

_OPENINGS = ("response.created", "response.queued", "response.in_progress")
_ENDINGS = ("response.completed", "response.incomplete")


class ResponsesRounds(Rounds):
    named_events = True

    def __init__(self, body: Body) -> None:
        super().__init__(body)
        self._stored = self.is_stored(body)
        self._response: Json | None = None
        self._begun: list[Json] = []  # this round's items, as each was announced
        self._items: list[Json] = []
        self._shown: dict[int, int | None] = {}  # this round's output indexes, as the client knows them
        self._shown_count = self._sequence = 0

    @staticmethod
    def is_stored(body: Body) -> bool:
        return body.get("store") is not False

    @staticmethod
    def can_be_joined(body: Body) -> bool:
        free_text = ((body.get("text") or {}).get("format") or {}).get("type", "text") == "text"
        return free_text and not body.get("background")

    @staticmethod
    def declare(fields: dict[str, Buffer], tools: list[Declaration]) -> None:
        functions = [
            {"name": name, "description": about, "parameters": schema} for name, about, schema in tools
        ]
        append_tools(fields, [{"type": "function", **function, "strict": False} for function in functions])

    @staticmethod
    def result_items(answers: list[Answer]) -> list[Json]:
        return [
            {"type": "function_call_output", "call_id": each.call.call_id, "output": _output(each)}
            for each in answers
        ]

    @staticmethod
    def pieces_in(item: Json) -> list[Json]:
        return [item]

    @staticmethod
    def pieces_of(reply: Json) -> list[Json]:
        return reply.get("output") or []

    @staticmethod
    def called_by(piece: Json) -> str | None:
        if piece.get("type") != "function_call":
            return None
        return ".".join(filter(None, (piece.get("namespace"), piece.get("name"))))

    def name_of(self, call: Part, item: Json) -> str | None:
        return self.called_by(item)

    def relay(self, event: Json) -> list[Json]:
        kind, index = event.get("type"), event.get("output_index")
        if kind in _OPENINGS and self.finished:
            return []
        if kind in _ENDINGS:
            self._response = event["response"]
            if self.intervened or any(self.hidden_among(self.pieces_of(event["response"]))):
                self.intervened = True
                return []
        if kind == "response.output_item.done":
            self._items.append(event["item"])
        if index is not None and index not in self._shown:
            self._begun.append(event.get("item") or {})
            if self.hidden_among(self._begun)[-1]:
                self._shown[index], self.intervened = None, True
            else:
                self._shown[index], self._shown_count = self._shown_count, self._shown_count + 1
        if not self.intervened:
            self._sequence = event.get("sequence_number", self._sequence) + 1
            return [event]
        if index is None:
            return [self._numbered(event)]
        shown = self._shown[index]
        return [] if shown is None else [self._numbered(event | {"output_index": shown})]

    def release(self, call: Json) -> list[Json]:
        index, self._shown_count = self._shown_count, self._shown_count + 1
        item_id, arguments = call.get("id"), call.get("arguments", "")
        events = [
            {"type": "response.output_item.added", "item": call | {"arguments": "", "status": "in_progress"}},
            {"type": "response.function_call_arguments.delta", "item_id": item_id, "delta": arguments},
            {"type": "response.function_call_arguments.done", "item_id": item_id, "arguments": arguments},
            {"type": "response.output_item.done", "item": call},
        ]
        return [self._numbered(event | {"output_index": index}) for event in events]

    def _numbered(self, event: Json) -> Json:
        self._sequence += 1
        return event | {"sequence_number": self._sequence - 1}

    def end_of_stream(self) -> Json | None:
        # Some servers leave the output out of the last event.
        reply = self._response and self._response | {
            "output": self._items or self._response.get("output") or []
        }
        self._response, self._begun, self._items, self._shown = None, [], [], {}
        return reply

    def items_of(self, reply: Json) -> list[Json]:
        items: list[Json] = reply["output"]
        if self._stored or all(
            item.get("encrypted_content") for item in items if item["type"] == "reasoning"
        ):
            return items
        # An id would make the provider look for reasoning that it has not kept. Where the item holds the
        # reasoning as plain text, as DeepSeek's does, it is required back.
        kept = [item for item in items if item["type"] != "reasoning" or item.get("content")]
        return [{key: item[key] for key in item if key != "id"} for item in kept]

    def joined(self) -> Json:
        output = self._shown_pieces()
        # A client may go on from a stored reply by its id, and the first one ends in an unanswered call.
        named = self.finished[-1 if self._stored else 0]
        reply = self.finished[-1] | {"id": named.get("id"), "output": output}
        if usage := summed([each.get("usage") for each in self.finished], "output_tokens"):
            reply["usage"] = with_total(usage, "total_tokens", "input_tokens", "output_tokens")
        return reply

    def closing(self) -> list[Json]:
        reply = self.joined()
        kind = "response.incomplete" if reply.get("status") == "incomplete" else "response.completed"
        return [self._numbered({"type": kind, "response": reply})]

    def error_event(self, error: Json) -> Json:
        cause = {"code": error.get("code") or "server_error", "message": error.get("message", "")}
        failed = self.joined() | {"status": "failed", "error": cause}
        return self._numbered({"type": "response.failed", "response": failed})


def _output(answer: Answer) -> str | list[Json]:
    images = [{"type": "input_image", "image_url": data_url(image)} for image in answer.images]
    return [{"type": "input_text", "text": answer.text}, *images] if images else answer.text
