"""One tool that stands for several, and the translation between its calls and theirs.

The provider sees only `call(tool="ctx_stats", arguments="{}")`. The client sees only `ctx_stats()`, so it
asks for the same permissions and runs the same hooks as without the toolbox.
"""

import json
import re
from collections.abc import Buffer
from typing import NamedTuple

from hctx_addons.engine.wire.body import Json, dump, load
from hctx_addons.engine.wire.rounds.base import Rounds

NAME = "call"
# The arguments are text, since providers that enforce a schema leave an object without properties empty.
SCHEMA: Json = {
    "type": "object",
    "properties": {
        "tool": {"type": "string"},
        "arguments": {"type": "string", "description": "a JSON object"},
    },
    "required": ["tool", "arguments"],
}


class Toolbox(NamedTuple):
    prefix: str  # what the client puts before the names of our tools
    tools: tuple[str, ...]  # without that prefix

    @property
    def name(self) -> str:
        return self.prefix + NAME

    @property
    def usage(self) -> str:
        """The answer to a call that `unwrap` cannot make sense of."""
        return f"`tool` must be one of {', '.join(self.tools)}, and `arguments` a valid JSON object."

    def unwrap(self, rounds: Rounds, piece: Json) -> None:
        """Turns a valid call of the toolbox, in a reply, into the call that it stands for."""
        if rounds.called_by(piece) != self.name:
            return
        call = rounds.function_of(piece)
        given = _as_object(call.get(rounds.arguments_key)) or {}
        tool, arguments = str(given.get("tool")).removeprefix(self.prefix), _as_object(given.get("arguments"))
        # Arguments beside `tool` were meant for it, and it must not run without them.
        if tool in self.tools and arguments is not None and given.keys() <= {"tool", "arguments"}:
            _rewrite(type(rounds), call, self.prefix + tool, arguments)

    def wrapped(self, rounds: type[Rounds], items: list[Buffer]) -> list[Buffer]:
        """The history with its calls as the model wrote them. Otherwise it would imitate undeclared calls."""
        mention = re.compile(f'"{re.escape(self.prefix)}(?:{"|".join(self.tools)})"'.encode())
        return [self._wrapped(rounds, item) if mention.search(item) else item for item in items]

    def _wrapped(self, rounds: type[Rounds], item: Buffer) -> Buffer:
        names = {self.prefix + tool: tool for tool in self.tools}
        message = load(item)
        calls = [
            rounds.function_of(piece)
            for piece in rounds.pieces_in(message)
            if rounds.called_by(piece) in names
        ]
        results = [result for result in rounds.named_results_in(message) if result.get("name") in names]
        for call in calls:
            arguments = call.get(rounds.arguments_key) or {}
            text = arguments if isinstance(arguments, str) else dump(arguments).decode()
            _rewrite(rounds, call, self.name, {"tool": names[call["name"]], "arguments": text})
        for result in results:
            result["name"] = self.name
        return dump(message) if calls or results else item


def _rewrite(rounds: type[Rounds], call: Json, name: str, arguments: Json) -> None:
    call["name"] = name
    call[rounds.arguments_key] = dump(arguments).decode() if rounds.arguments_are_text else arguments


def _as_object(value: object) -> Json | None:
    """Models send an object in place of its text, and leave the line breaks of code unescaped."""
    try:
        parsed = json.loads(value, strict=False) if value and isinstance(value, str) else value or {}
    except (ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else None
