"""In Codex's code mode, the calls stand inside a script. This finds them without running it."""

import json
import re

_STRING = r'"(?:[^"\\]|\\.)*"|' + r"'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\.)*`"
_ARGUMENT = re.compile(rf'\b(\w+)"?\s*:\s*({_STRING})')
_TOOL = re.compile(r"\btools\.(\w+)\(")


def tools_in(script: str) -> list[str]:
    return _TOOL.findall(script)


def arguments_in(script: str) -> list[tuple[str, str]]:
    """Each `name: "string"` pair in the script, in order."""
    return [(name, _unquoted(value)) for name, value in _ARGUMENT.findall(script)]


def patches_in(script: str) -> list[str]:
    literals = re.findall(_STRING, script) if "*** Begin Patch" in script else []
    return [_unquoted(literal) for literal in literals if "*** Begin Patch" in literal]


def may_skip_calls(script: str) -> bool:
    """Whether it branches or catches errors. If not, a script that completes has made all its calls."""
    return bool(re.search(r"\b(?:catch|if|allSettled)\b", re.sub(_STRING, "", script)))


def prints_output_as_it_is(script: str) -> bool:
    return bool(re.search(r"\btext\((?:await tools\.|\w+(?:\.output)?\))", script))


def _unquoted(literal: str) -> str:
    inner = literal[1:-1]
    if literal[0] != '"':
        inner = re.sub(r'\\(.)|"', lambda found: _in_json(found[1]), inner, flags=re.DOTALL)
    try:
        return str(json.loads(f'"{inner}"', strict=False))
    except ValueError:
        return literal[1:-1]


def _in_json(escaped: str | None) -> str:
    """JSON's spelling of a character that JavaScript escaped. None stands for a bare double quote."""
    if escaped is None:
        return '\\"'
    return f"\\{escaped}" if escaped in '"\\/bfnrtu' else escaped
