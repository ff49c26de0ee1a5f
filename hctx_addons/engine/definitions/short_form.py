"""What is left of a folded definition: enough to choose the tool by, and to form a valid call."""

import json
import re
from typing import Any

from hctx_addons.engine.definitions.gist import gist
from hctx_addons.engine.wire import toolbox
from hctx_addons.engine.wire.body import Json
from hctx_addons.engine.wire.toolbox import Toolbox

OPENING = "Whole definition of the tool "
_NOTE = "[More: {ref}]"
_ABOUT_TOOLBOX = "Call one of these HyperContext tools. The first call of each only shows its definition."
_SCHEMA_KEYS = ("input_schema", "parameters", "parametersJsonSchema", "parameters_json_schema")
_EXAMPLES = "input_examples"
# A tool with any other key is deferred, run by the provider, called from code or unknown to us.
_PLAIN_KEYS = {"type", "name", "description", "strict", "cache_control", "eager_input_streaming", _EXAMPLES}

# A list of what is available, such as kinds of sub-agent, below a heading or between tags.
# The short form keeps it, since the model cannot choose what it cannot see.
_CATALOG = re.compile(
    r"(?im)^([#* ]*available\b.*:[* ]*)\n+((?:[-*] .+\n?(?:(?![-*] ).+\n?)*)+)"
    r"|^<(available\w+)>\n((?s:.*?))</\3>"
)

_PROSE_IN_SCHEMA = ("description", "title", "examples", "example", "$comment", "$schema")
_LIMITS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength"),
    *("minItems", "maxItems", "pattern", "default"),
)
_SCHEMAS_BY_NAME = ("properties", "patternProperties", "$defs", "definitions")
_SCHEMAS = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf")


def is_plain_function(tool: Json) -> bool:
    given = {key for key, value in tool.items() if value is not False and value is not None}
    is_function = tool.get("type") in (None, "function") or "input_schema" in tool
    has_prose = isinstance(tool.get("description", ""), str)
    return is_function and has_prose and given <= {*_PLAIN_KEYS, *_SCHEMA_KEYS}


def whole_text(name: str, tool: Json) -> str:
    """The definition as the answer to a held call shows it."""
    sections = [f"{OPENING}{name}:", tool.get("description", "")]
    for key in (*_SCHEMA_KEYS, _EXAMPLES):
        if tool.get(key):
            sections.append(f"{key}: {json.dumps(tool[key], ensure_ascii=False, separators=(',', ':'))}")
    return "\n\n".join(filter(None, sections))


def shortened(tool: Json, ref: str) -> Json:
    description = tool.get("description", "")
    lines = [f"{gist(_CATALOG.sub('', description))} {_NOTE.format(ref=ref)}".strip()]
    for heading, bullets, tag, tagged in _CATALOG.findall(description):
        entries = re.findall(r"(?m)^[-*] .+", bullets) or filter(str.strip, tagged.splitlines())
        lines += [heading.strip() or f"{tag}:", *(f"- {gist(entry)}" for entry in entries)]
    short = {key: _bare(value) if key in _SCHEMA_KEYS else value for key, value in tool.items()}
    short.pop(_EXAMPLES, None)
    return short | {"description": "\n".join(lines)}


def toolbox_for(box: Toolbox, tools: list[Json]) -> Json:
    """In the format of the last of those tools, and with its options, such as a cache mark."""
    last, schema = tools[-1], toolbox.SCHEMA
    lines = [
        f"{name}: {gist(tool.get('description', ''))}" for name, tool in zip(box.tools, tools, strict=True)
    ]
    if last.get("strict"):
        schema = schema | {"additionalProperties": False}
    options = {key: value for key, value in last.items() if key not in (*_SCHEMA_KEYS, _EXAMPLES)}
    # A tool with no arguments may have no schema.
    key = next((key for tool in tools for key in _SCHEMA_KEYS if key in tool), "parameters")
    return options | {"name": box.name, "description": "\n".join([_ABOUT_TOOLBOX, *lines]), key: schema}


def _bare(schema: Any) -> Any:
    """It still allows every valid call, since a provider may hold the model to it."""
    if isinstance(schema, list):
        return list(map(_bare, schema))
    if not isinstance(schema, dict):
        return schema
    bare = {}
    for key, value in schema.items():
        if key in _SCHEMAS_BY_NAME and isinstance(value, dict):  # where a property may be named `title`
            bare[key] = {name: _bare(inner) for name, inner in value.items()}
        elif key not in (*_PROSE_IN_SCHEMA, *_LIMITS):
            bare[key] = _bare(value) if key in _SCHEMAS else value
    return bare
