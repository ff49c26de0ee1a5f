"""A stored conversation as a history again, holding only what another session's agent may see."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any

from hctx_addons.engine.history.history import History, HistoryReader
from hctx_addons.engine.history.shape import Attachment, Message, Part
from hctx_addons.engine.readback.entries import Utterance, entries_under, whole
from hctx_core.calls.call import Call
from hctx_core.index import originals
from hctx_core.masking import masked
from hctx_core.proxy.handoff import IN_PLACE

type Entry = dict[str, Any]
type MayRead = Callable[[str], bool]  # by the text of a call

_LEFT_OUT = "[Left out: this call names a file that your rules forbid you to read.]"
_ARGUMENT = re.compile(r"([A-Za-z_-][\w-]*(?:\[\d{1,4}\]|\.[\w-]+)*):(?: (.*))?")
# Stored text does not mark where a value of several lines ends. These names end one. Any other `name:` is
# taken for one of the value's own lines.
_ENDS_A_TEXT = re.compile(
    r"(?i)(?:old|new)_?(?:string|str|text)|(?:plan|file)_?(?:file)?_?path|replace_?all|active_?form|\w+\[\d+\].*"
)
_ENDS_A_COMMAND = ("description", "timeout", "workdir", "run_in_background")


def rebuilt(entries: Iterable[Utterance], may_read: MayRead) -> History:
    messages: list[Message] = []
    for step in _steps(entries):
        messages += _messages(step, may_read)
    items = [str(position).encode() for position in range(len(messages))]
    return HistoryReader().read("handoff", items, messages.__getitem__)


def _steps(entries: Iterable[Utterance]) -> Iterator[list[Entry]]:
    """If the conversation itself began with a handoff, the steps behind that briefing replace it."""
    for number, group in groupby(whole(entries), lambda entry: entry["step"]):
        step = list(group)
        for entry in step if number == 0 else ():
            if (found := IN_PLACE.search(entry["text"])) and originals.exists(found[1]):
                yield from _steps(entries_under(found[1]))
                entry["text"] = entry["text"].replace(found[0], "")
        yield step


def _messages(step: list[Entry], may_read: MayRead) -> Iterator[Message]:
    assistant, results, user, notices = (list[Part]() for _ in range(4))
    is_denied = False
    for entry in step:
        role, detail, text = entry["role"], entry["detail"], masked(entry["text"])
        attachments = tuple(Attachment(**each) for each in entry["attachments"])
        if role == "call":
            arguments = arguments_in(text)
            call = Call(detail, arguments)
            is_denied = not all(map(may_read, filter(None, [call.title, call.path, *call.commands])))
            assistant.append(Part("call", "", detail, str(len(assistant)), {} if is_denied else arguments))
        elif role == "result":
            result = Part("result", _LEFT_OUT, assistant[-1].tool, assistant[-1].call_id)
            if not is_denied:
                result.text, result.attachments = text, attachments
                result.failed = True if detail == "failed" else None
            results.append(result)
        else:
            part = Part("thinking" if detail == "thinking" else "text", text, attachments=attachments)
            {"assistant": assistant, "user": user, "client": notices}[role].append(part)
    if assistant:
        yield Message("assistant", assistant)
    yield Message("user", results)
    yield Message("user", user)  # even if empty: it ends a step in which a call got no answer
    if notices:
        yield Message("system", notices)


def arguments_in(text: str) -> dict[str, Any]:
    """A call's arguments, read back from their stored text.

    Each value stands after its path, as in `todos[0].status: done`, or on the lines below a bare `content:`.
    """
    values: dict[str, list[str]] = {}
    name, is_long = "input", True
    for line in text.split("\n") if text else ():
        found = _ARGUMENT.fullmatch(line)
        if (
            found
            and found[1] not in values
            and not (values and is_long and _is_part_of_value(name, found[1]))
        ):
            name, is_long = found[1], found[2] is None
            values[name] = [] if is_long else [found[2]]
        else:
            values.setdefault(name, []).append(line)
    arguments: dict[str, Any] = {}
    for path, lines in values.items():
        _put(arguments, re.findall(r"\[\d+\]|[^.\[]+", path), "\n".join(lines))
    return {name: _with_lists(value) for name, value in arguments.items()}


def _is_part_of_value(name: str, next_name: str) -> bool:
    return not (
        _ENDS_A_TEXT.fullmatch(next_name) or (name in ("command", "cmd") and next_name in _ENDS_A_COMMAND)
    )


def _put(tree: dict[str, Any], path: list[str], value: str) -> None:
    while len(path) > 1 and isinstance(tree.setdefault(path[0], {}), dict):
        tree, path = tree[path[0]], path[1:]
    tree[".".join(path)] = json.loads(value) if value in ("true", "false", "null", "[]") else value


def _with_lists(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    members = {name: _with_lists(member) for name, member in value.items()}
    return list(members.values()) if all(name.startswith("[") for name in members) else members
