"""What a tool is made of. Its arguments are declared once, for both the schema and the checking."""

import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import msgspec
from mcp import types

from hctx_core import HctxError
from hctx_mcp.workspace import Workspace

type Content = types.TextContent | types.ImageContent
type Effect = Literal["reads", "indexes", "fetches", "deletes", "runs"]

# Indexing writes only to our own store, and removes nothing of the user's.
_HINTS: dict[Effect, dict[str, bool]] = {
    "reads": {"readOnlyHint": True, "openWorldHint": False},
    "indexes": {"destructiveHint": False, "openWorldHint": False},
    "fetches": {"destructiveHint": False, "openWorldHint": True},
    "deletes": {"destructiveHint": True, "openWorldHint": False},
    "runs": {"destructiveHint": True, "openWorldHint": True},
}
_SCHEMA_KEYS = ("type", "enum", "description", "items", "properties", "required")


class Reply(NamedTuple):
    content: str | list[Content]
    failed: bool = False
    taken: int = 0  # bytes of output that the reply stands for


class Arguments(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    # An optional argument has an empty default, since some providers refuse schemas with `anyOf`.
    # A docstring here or in a subclass would be sent to the model.
    pass


@dataclass(frozen=True)
class Tool[A: Arguments]:
    name: str
    description: str
    arguments: type[A]
    run: Callable[[A, Workspace], Reply | Awaitable[Reply]]  # a plain function is given a thread
    effect: Effect
    always_loaded: bool = False  # asks the client not to hide it behind a tool search

    @cached_property
    def schema(self) -> dict[str, Any]:
        full = msgspec.json.schema(self.arguments)
        return _lean(full, full["$defs"])

    def definition(self) -> types.Tool:
        return types.Tool(
            name=self.name,
            description=self.description,
            input_schema=self.schema,
            annotations=types.ToolAnnotations.model_validate(_HINTS[self.effect]),
            _meta={"anthropic/alwaysLoad": True} if self.always_loaded else None,
        )

    def parse(self, given: dict[str, Any]) -> A:
        properties = self.schema["properties"]
        repaired = {
            name: _repaired(value, properties.get(name, {}).get("type"))
            for name, value in given.items()
            if value is not None
        }
        try:
            return msgspec.convert(repaired, self.arguments, strict=False)
        except msgspec.ValidationError as error:
            takes = (
                f"{name} ({'|'.join(of['enum'])})" if "enum" in of else name
                for name, of in properties.items()
            )
            raise HctxError(f"{error}. {self.name} takes: {', '.join(takes) or 'no arguments'}") from None


def _repaired(value: Any, wanted: str | None) -> Any:
    """Models often send a list as JSON text, one item in place of a list, or a number in place of text."""
    if wanted == "string" and type(value) is int:
        return str(value)
    if wanted != "array" or isinstance(value, list):
        return value
    with suppress(ValueError, TypeError, RecursionError):
        if isinstance(parsed := json.loads(value), list):
            return parsed
    return [value]


def _lean(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Only what a model needs: every byte of a schema is paid for in every request."""
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    lean = {key: schema[key] for key in _SCHEMA_KEYS if key in schema and schema[key] != []}
    if "enum" in lean:
        lean |= {"type": "string", "enum": [choice for choice in lean["enum"] if choice]}
    if "items" in lean:
        lean["items"] = _lean(lean["items"], definitions)
    if "properties" in lean:
        lean["properties"] = {name: _lean(of, definitions) for name, of in lean["properties"].items()}
    return lean


def text_content(text: str) -> types.TextContent:
    # JSON-RPC cannot carry the lone surrogates that an original may hold.
    return types.TextContent(type="text", text=text.encode(errors="backslashreplace").decode())
