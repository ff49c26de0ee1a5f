"""Rounds of Gemini's generateContent, bare or inside the Code Assist wrapper."""

from collections.abc import Buffer, Iterable

from hctx_addons.engine.wire.body import Body, Json, dump, elements, join_elements, load
from hctx_addons.engine.wire.gemini import field, spellings
from hctx_addons.engine.wire.rounds.base import Answer, Declaration, Rounds, append_tools, summed, with_total

_SIGNATURE = "thoughtSignature"


class GeminiRounds(Rounds):
    single_use = spellings("continuationToken")
    arguments_key, arguments_are_text = "args", False

    def __init__(self, body: Body) -> None:
        super().__init__(body)
        self._last: Json | None = None  # the chunk that ends the round
        self._parts: list[Json] = []
        self._held: list[Json] = []  # the parts of that chunk
        self._signature: str | None = None

    @staticmethod
    def can_be_joined(body: Body) -> bool:
        generation = field(body, "generationConfig")
        return (
            not field(_calling(body), "streamFunctionCallArguments")  # we do not join a call from pieces
            and (field(generation, "candidateCount") or 1) == 1
            and (field(generation, "responseMimeType") or "text/plain") == "text/plain"
            and not field(generation, "responseFormat")
        )

    @staticmethod
    def leaves_choice(body: Body) -> bool:
        mode = (field(_calling(body), "mode") or "AUTO").upper()
        is_limited = field(_calling(body), "allowedFunctionNames")
        return mode in ("AUTO", "VALIDATED", "MODE_UNSPECIFIED") and not is_limited

    @staticmethod
    def declare(fields: dict[str, Buffer], tools: list[Declaration]) -> None:
        ours = [
            {"name": name, "description": about}
            | ({"parametersJsonSchema": schema} if schema["properties"] else {})
            for name, about, schema in tools
        ]
        groups = load(fields.get("tools", b"null")) or []
        # Vertex AI takes only one group of functions.
        for at, group in enumerate(groups):
            for key in group.keys() & spellings("functionDeclarations"):
                items = elements(fields["tools"])
                items[at] = dump(group | {key: group[key] + ours})
                fields["tools"] = join_elements(items)
                return
        append_tools(fields, [{"functionDeclarations": ours}])

    @staticmethod
    def forbid_calls(fields: dict[str, Buffer]) -> None:
        given = {key: load(fields.pop(key)) for key in spellings("toolConfig") if key in fields}
        config = field(given, "toolConfig") or {}
        others = {key: config[key] for key in config if key not in spellings("functionCallingConfig")}
        fields["toolConfig"] = dump(others | {"functionCallingConfig": {"mode": "NONE"}})

    @staticmethod
    def result_items(answers: list[Answer]) -> list[Json]:
        images = [
            {"inlineData": {"mimeType": kind, "data": data}} for each in answers for kind, data in each.images
        ]
        return [{"role": "user", "parts": [*map(_result, answers), *images]}]

    @staticmethod
    def among_results(ours: list[Json], places: list[int], theirs: Buffer) -> list[Buffer]:
        content, parts = load(theirs), ours[0]["parts"]
        for place, part in zip(places, parts, strict=False):  # responses answer calls by their order
            content["parts"].insert(place, part)
        return [dump(content | {"parts": content["parts"] + parts[len(places) :]})]

    @staticmethod
    def pieces_in(item: Json) -> list[Json]:
        return item.get("parts") or []

    @staticmethod
    def named_results_in(item: Json) -> list[Json]:
        return [part["functionResponse"] for part in item.get("parts") or [] if part.get("functionResponse")]

    @staticmethod
    def function_of(piece: Json) -> Json:
        return piece.get("functionCall") or {}

    @staticmethod
    def pieces_of(reply: Json) -> list[Json]:
        return _parts_of(reply)

    @staticmethod
    def called_by(piece: Json) -> str | None:
        return GeminiRounds.function_of(piece).get("name")

    def _visible(self, parts: Iterable[tuple[Json, bool]]) -> list[Json]:
        shown = []
        for part, hidden in parts:
            if "functionCall" not in part:
                shown.append(part)
            elif hidden:
                self.intervened, self._signature = True, part.get(_SIGNATURE, self._signature)
            else:
                # Only a round's first call is signed, and the client's history must be valid by itself.
                shown.append({_SIGNATURE: self._signature} | part if self._signature else part)
                self._signature = None
        return shown

    def relay(self, event: Json) -> list[Json]:
        candidate, parts = _candidate(event), _parts_of(event)
        earlier = len(self._parts)
        self._parts += parts
        shown = parts
        if any(map(self.called_by, parts)):
            shown = self._visible(zip(parts, self.hidden_among(self._parts)[earlier:], strict=True))
        if candidate.get("finishReason"):
            self._last = event
        elif self._last and (usage := _inner(event).get("usageMetadata")):
            self._last = _with(self._last, usageMetadata=usage)
        blocked = (_inner(event).get("promptFeedback") or {}).get("blockReason")
        if not self.intervened or "error" in event or blocked:
            return [event]
        if self._last:
            self._held += shown
            return []
        return [_with_parts(event, shown)] if shown else []

    def release(self, call: Json) -> list[Json]:
        self._held.append(call)  # it goes out with the closing chunk
        return []

    def end_of_stream(self) -> Json | None:
        reply = self._last and _with_parts(self._last, _merged(self._parts))
        self._last, self._parts, self._signature = None, [], None
        return reply

    def before_next_round(self) -> list[Json]:
        held, self._held = self._held, []
        chunk = _with_parts(self.finished[-1], held)
        del _candidate(chunk)["finishReason"]
        return [chunk] if held else []

    def items_of(self, reply: Json) -> list[Json]:
        parts = [part for part in _parts_of(reply) if part != {"text": ""}]
        return [{"role": "model", "parts": parts}] if parts else []

    def joined(self) -> Json:
        parts = []
        for pieces in self._pieces_with_hidden():
            self._signature = None
            parts += self._visible(pieces)
        outputs = ("candidatesTokenCount", "thoughtsTokenCount")
        usage = summed([_inner(reply).get("usageMetadata") for reply in self.finished], *outputs)
        usage = with_total(usage, "totalTokenCount", "promptTokenCount", "toolUsePromptTokenCount", *outputs)
        return _with(_with_parts(self.finished[-1], parts or [{"text": ""}]), usageMetadata=usage)

    def closing(self) -> list[Json]:
        return [_with_parts(self.joined(), self._held or [{"text": ""}])]


def _calling(body: Body) -> Json | None:
    calling: Json | None = field(field(body, "toolConfig"), "functionCallingConfig")
    return calling


def _inner(reply: Json) -> Json:
    inner: Json = reply.get("response", reply)
    return inner


def _with(reply: Json, **fields: object) -> Json:
    return reply | {"response": reply["response"] | fields} if "response" in reply else reply | fields


def _candidate(reply: Json) -> Json:
    candidate: Json = (_inner(reply).get("candidates") or [{}])[0]
    return candidate


def _parts_of(reply: Json) -> list[Json]:
    return (_candidate(reply).get("content") or {}).get("parts") or []


def _with_parts(reply: Json, parts: list[Json]) -> Json:
    return _with(reply, candidates=[_candidate(reply) | {"content": {"role": "model", "parts": parts}}])


def _merged(parts: list[Json]) -> list[Json]:
    """Streamed text in one part. A signed part stays as it is."""
    merged: list[Json] = []
    for part in parts:
        plain = "text" in part and part.keys() <= {"text", "thought"}
        if plain and merged and merged[-1] | {"text": ""} == part | {"text": ""}:
            merged[-1] = part | {"text": merged[-1]["text"] + part["text"]}
        else:
            merged.append(part)
    return merged


def _result(answer: Answer) -> Json:
    response = {"name": answer.call.tool, "response": {"error" if answer.failed else "output": answer.text}}
    return {"functionResponse": response | ({"id": answer.call.call_id} if answer.call.call_id else {})}
