"""Rounds of OpenAI Chat Completions."""

import re
from collections.abc import Buffer
from copy import deepcopy
from functools import reduce
from typing import Any

from hctx_addons.engine.wire.base import as_blocks, parsed_arguments
from hctx_addons.engine.wire.body import Body, Json, dump
from hctx_addons.engine.wire.rounds.base import (
    Answer,
    Declaration,
    Rounds,
    append_tools,
    data_url,
    summed,
    with_total,
)

_PROSE = ("content", "reasoning_content", "reasoning")
_WHOLE = ("role", "id", "type", "name", "format")  # some providers repeat these in every chunk
# Blocks that come in pieces and must go back whole: Mistral's content, and OpenRouter's `reasoning_details`.
_IN_PIECES = ("text", "thinking", "reasoning.text", "reasoning.summary")


class ChatRounds(Rounds):
    def __init__(self, body: Body) -> None:
        super().__init__(body)
        # These refuse a call that comes back without its reasoning, even if there was none.
        self._wants_reasoning = bool(re.search("(?i)deepseek|kimi|moonshot", str(body.get("model"))))
        self._withheld = False  # a piece of a call came before its name, and goes out with that
        self._shown_count = 0
        self._begin()

    def _begin(self) -> None:
        self._reply: Json = {}
        self._message: Json = {}
        self._finish: str | None = None
        self._calls: list[Json] = []
        self._latest: dict[int, int] = {}  # the provider's index, to the place in `_calls`
        self._shown: dict[int, int] = {}  # a place in `_calls`, to the index that the client knows

    @staticmethod
    def can_be_joined(body: Body) -> bool:
        free_text = (body.get("response_format") or {}).get("type", "text") == "text"
        return body.get("n") in (None, 1) and free_text

    @staticmethod
    def declare(fields: dict[str, Buffer], tools: list[Declaration]) -> None:
        functions = (
            {"name": name, "description": about, "parameters": schema} for name, about, schema in tools
        )
        append_tools(fields, [{"type": "function", "function": function} for function in functions])

    @staticmethod
    def result_items(answers: list[Answer]) -> list[Json]:
        items: list[Json] = [
            {"role": "tool", "tool_call_id": each.call.call_id, "content": each.text} for each in answers
        ]
        # A tool message cannot hold an image.
        images = [
            {"type": "image_url", "image_url": {"url": data_url(image)}}
            for each in answers
            for image in each.images
        ]
        heading = {"type": "text", "text": "[The images that the tool returned; not from the user]"}
        return [*items, {"role": "user", "content": [heading, *images]}] if images else items

    @staticmethod
    def among_results(ours: list[Json], places: list[int], theirs: Buffer) -> list[Buffer]:
        # Nothing may come between tool messages, so here an image cannot follow.
        note = (
            ""
            if ours[-1]["role"] == "tool"
            else "\n[To see an image, call this tool with no other beside it.]"
        )
        return [
            *(dump(item | {"content": item["content"] + note}) for item in ours if item["role"] == "tool"),
            theirs,
        ]

    @staticmethod
    def pieces_in(item: Json) -> list[Json]:
        return item.get("tool_calls") or []

    @staticmethod
    def named_results_in(item: Json) -> list[Json]:
        return [item] if item.get("role") == "tool" else []

    @staticmethod
    def function_of(piece: Json) -> Json:
        return piece.get("function") or piece.get("custom") or {}

    @staticmethod
    def pieces_of(reply: Json) -> list[Json]:
        return _message_of(reply).get("tool_calls") or []

    @staticmethod
    def called_by(piece: Json) -> str | None:
        return ChatRounds.function_of(piece).get("name") or None

    def note_end(self) -> None:
        self._finish = self._finish or ("tool_calls" if self._calls else "stop")  # some servers give none

    def relay(self, event: Json) -> list[Json]:
        if "choices" not in event or event.get("error"):
            return [event]
        self._reply |= {key: value for key, value in event.items() if value}
        choice = (event["choices"] or [{}])[0]
        self._finish = choice.get("finish_reason") or self._finish
        if choice.get("usage"):
            self._reply["usage"] = choice["usage"]
        given = choice.get("delta") or {}
        delta = {key: value for key, value in given.items() if key != "tool_calls" and value}
        # A later round's text starts a paragraph of its own.
        said = [_message_of(reply) for reply in self.finished]
        starts = [
            key
            for key in _PROSE
            if isinstance(delta.get(key), str)
            and key not in self._message
            and any(each.get(key) for each in said)
        ]
        _grow(self._message, delta)
        fragments = given.get("tool_calls") or []
        calls = [shown for fragment in fragments if (shown := self._take_call(fragment))]
        self._withheld |= len(calls) < len(fragments)
        if not self.intervened:
            if not (self._withheld and fragments):
                return [event]
            first = choice | {"delta": given | {"tool_calls": calls}}
            return [event | {"choices": [first, *event["choices"][1:]]}]
        delta |= {key: f"\n\n{delta[key]}" for key in starts} | ({"tool_calls": calls} if calls else {})
        if self.finished:
            delta.pop("role", None)
        return [self._chunk([{"index": 0, "delta": delta, "finish_reason": None}])] if delta else []

    def _take_call(self, fragment: Json) -> Json | None:
        """What the client gets of this piece of a call. It gets nothing until the call's name is known."""
        index = fragment.get("index") or 0
        known = self._calls[self._latest[index]] if index in self._latest else None
        if known is None or _starts_another(fragment, known):
            self._latest[index] = len(self._calls)
            self._calls.append({})
        place = self._latest[index]
        call = self._calls[place]
        _grow(call, {key: value for key, value in fragment.items() if key != "index"})
        if place in self._shown:
            return fragment | {"index": self._shown[place]}
        if self.hidden_among(self._calls)[place]:
            self.intervened = True
        elif self.called_by(call):
            self._shown[place], self._shown_count = self._shown_count, self._shown_count + 1
            return call | {"index": self._shown[place]}
        return None

    def release(self, call: Json) -> list[Json]:
        index, self._shown_count = self._shown_count, self._shown_count + 1
        delta = {"role": "assistant", "tool_calls": [call | {"index": index}]}
        return [self._chunk([{"index": 0, "delta": delta, "finish_reason": None}])]

    def _chunk(self, choices: list[Json]) -> Json:
        first = self.finished[0] if self.finished else self._reply
        return {key: value for key, value in first.items() if key != "usage"} | {"choices": choices}

    def end_of_stream(self) -> Json | None:
        message = (
            {"role": "assistant", "content": None}
            | self._message
            | ({"tool_calls": self._calls} if self._calls else {})
        )
        choice = {"index": 0, "message": message, "finish_reason": self._finish}
        reply = self._reply | {"choices": [choice]} if self._finish else None
        self._begin()
        return reply

    def items_of(self, reply: Json) -> list[Json]:
        message = {key: value for key, value in _message_of(reply).items() if value or key in _PROSE[:2]}
        if "tool_calls" in message:
            calls = zip(message["tool_calls"], self.hidden_among(message["tool_calls"]), strict=True)
            message["tool_calls"] = [
                _well_formed(call) if hidden and "function" in call else call for call, hidden in calls
            ]
        return [{"reasoning_content": ""} | message if self._wants_reasoning else message]

    def joined(self) -> Json:
        messages, last = list(map(_message_of, self.finished)), self.finished[-1]["choices"][0]
        message = {key: value for key, value in messages[-1].items() if key != "tool_calls"}
        for key in _PROSE:
            said = [each[key] for each in messages if each.get(key)]
            if any(isinstance(each, list) for each in said):
                message[key] = reduce(_with_pieces, map(as_blocks, said), list[Json]())
            elif said:
                message[key] = "\n\n".join(said)
        if calls := self._shown_pieces():
            message["tool_calls"] = calls
        finish = (
            "stop" if last.get("finish_reason") == "tool_calls" and not calls else last.get("finish_reason")
        )
        reply = self.finished[0] | {"choices": [last | {"message": message, "finish_reason": finish}]}
        if usage := summed([each.get("usage") for each in self.finished], "completion_tokens"):
            reply["usage"] = with_total(usage, "total_tokens", "prompt_tokens", "completion_tokens")
        return reply

    def closing(self) -> list[Json]:
        reply = self.joined()
        last = self._chunk([{"index": 0, "delta": {}, "finish_reason": reply["choices"][0]["finish_reason"]}])
        return [last | {"usage": reply["usage"]} if reply.get("usage") else last]


def _message_of(reply: Json) -> Json:
    message: Json = reply["choices"][0]["message"]
    return message


def _starts_another(fragment: Json, call: Json) -> bool:
    """Google's calls have no index, and may have no id."""
    if fragment.get("id"):
        return bool(call.get("id")) and call["id"] != fragment["id"]
    named = all((each.get("function") or {}).get("name") for each in (fragment, call))
    return named and fragment.get("index") is None


def _well_formed(call: Json) -> Json:
    """Alibaba refuses a history with arguments that are not JSON, even the empty ones that it sent."""
    given = call["function"].get("arguments")
    arguments = given if isinstance(parsed_arguments(given), dict) else "{}"
    return call | {"type": "function", "function": call["function"] | {"arguments": arguments}}


def _grow(whole: Json, delta: Json) -> None:
    for key, value in delta.items():
        known: Any = whole.get(key)
        if isinstance(value, dict):
            _grow(whole.setdefault(key, {}), value)
        elif isinstance(value, list) or (value and isinstance(known, list)):
            whole[key] = _with_pieces(as_blocks(known or None), as_blocks(value))
        elif isinstance(value, str) and known and key not in _WHOLE:
            whole[key] = known + value
        elif value is not None and not known:
            whole[key] = value


def _with_pieces(blocks: list[Any], pieces: list[Any]) -> list[Any]:
    """Neither argument is changed, since the pieces are still to be sent to the client."""
    blocks = [*blocks]
    for piece in pieces:
        if blocks and _continues(piece, blocks[-1]):
            blocks[-1] = deepcopy(blocks[-1])
            _grow(blocks[-1], piece)
        else:
            blocks.append(piece)
    return blocks


def _continues(piece: Any, block: Any) -> bool:
    if not (isinstance(piece, dict) and isinstance(block, dict) and piece.get("type") in _IN_PIECES):
        return False
    return all(piece.get(key) == block.get(key) for key in ("type", "index")) and not block.get("signature")
