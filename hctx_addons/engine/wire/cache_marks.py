"""`cache_control` marks: at most four, and none for an hour after one for five minutes.

They are Anthropic's. DashScope, and gateways to Claude, take them in Chat Completions too.
"""

from collections.abc import Buffer, Iterator, Sequence
from typing import Any, NamedTuple

from hctx_addons.engine.schedule import FIVE_MINUTES, HOUR, Caching
from hctx_addons.engine.wire.body import Body, Item, Json, dump, load, opened

MOST_MARKS = 4
_KEY = "cache_control"
_LAST_ITEMS = 24  # clients put their moving marks at the very end, but rounds of ours may follow


class Place(NamedTuple):
    item: int
    block: int = -1


def asked_for(body: Body) -> Caching:
    """The lifetime is that of the client's last mark. With none in the history, the history is not cached."""
    marked = (load(item) for item in reversed(body.items[-_LAST_ITEMS:]) if _mentions_marks(item))
    marks = (block[_KEY] for item in marked for block in _marks_in(item))
    if last := body.get(_KEY) or next(marks, None):
        return Caching(marked=True, lifetime=HOUR if last.get("ttl") == "1h" else FIVE_MINUTES)
    return Caching()


def place(
    fields: dict[str, Buffer], items: list[Item], end: Place, lasting: Place, lifetimes: tuple[int, int]
) -> None:
    """One mark ends the summaries. Another ends the opening, which stays cached when they are merged."""
    heads = {key: load(fields[key]) for key in ("tools", "system") if _mentions_marks(fields.get(key, b""))}
    to_mark = (end.item, lasting.item)
    messages = {
        index: opened(item) for index, item in enumerate(items) if index in to_mark or _mentions_marks(item)
    }
    request: Json = {_KEY: load(fields[_KEY])} if _KEY in fields else {}

    before = [block for head in heads.values() for block in _marked_blocks(head)]
    behind: list[Json] = []
    for index, message in messages.items():
        (before if index < end.item else behind).extend(_marks_in(message))
    behind += _marked_blocks([request])
    ours = [messages[end.item]["content"][end.block]]
    # To make room for ours, the client's marks go in this order: those after the summaries but the last,
    # then those before them but the one whose cache is shared most widely.
    spare = behind[:-1] + sorted(before, key=lambda block: "scope" not in block[_KEY])[:0:-1]
    content = messages.get(lasting.item, {}).get("content")
    earlier = content[lasting.block] if content and isinstance(content, list) else {}
    if earlier.get("text") and _KEY not in earlier:
        ours.append(earlier)
    for block in spare[: max(0, len(before) + len(behind) + len(ours) - MOST_MARKS)]:
        del block[_KEY]
    for block in ours:
        block[_KEY] = {"type": "ephemeral"}
    before, behind = ([block for block in blocks if _KEY in block] for blocks in (before + ours, behind))

    stable, moving = lifetimes
    for block in before if stable == HOUR else ():
        block[_KEY]["ttl"] = "1h"
    for block in behind if moving == FIVE_MINUTES else ():
        block[_KEY].pop("ttl", None)
    fields |= {key: dump(value) for key, value in (heads | request).items()}
    for index, message in messages.items():
        items[index] = message


def shorten(fields: dict[str, Buffer], items: list[Buffer]) -> None:
    """The marks that move with the conversation are for five minutes. The instructions keep their hour."""
    for at, item in enumerate(items):
        if _mentions_marks(item):
            message = load(item)
            for block in _marked_blocks(message.get("content")):
                block[_KEY].pop("ttl", None)
            items[at] = dump(message)
    if mark := load(fields.get(_KEY, b"null")):
        fields[_KEY] = dump({key: value for key, value in mark.items() if key != "ttl"})


def moved_to_end(marked: Sequence[Buffer], added: list[Buffer]) -> list[Buffer]:
    """Joins both lists and moves the last mark to the very end, so that `added` is cached too."""
    for at in reversed(range(len(marked))[-_LAST_ITEMS:]):
        message = load(marked[at]) if _mentions_marks(marked[at]) else {}
        for block in list(_marked_blocks(message.get("content")))[-1:]:
            last = load(added[-1])
            last["content"][-1][_KEY] = block.pop(_KEY)
            return [*marked[:at], dump(message), *marked[at + 1 :], *added[:-1], dump(last)]
    return [*marked, *added]


def _mentions_marks(item: Item) -> bool:
    """False only if it has none."""
    return isinstance(item, dict) or b'"cache_control"' in bytes(item)


def _marks_in(message: Json) -> list[Json]:
    """Some gateways take one on the message itself."""
    return [*_marked_blocks(message.get("content")), *([message] if message.get(_KEY) else [])]


def _marked_blocks(blocks: Any) -> Iterator[Json]:
    for block in blocks if isinstance(blocks, list) else ():
        if block.get("type") == "tool_result":
            yield from _marked_blocks(block.get("content"))
        if block.get(_KEY) and isinstance(block[_KEY], dict):
            yield block
