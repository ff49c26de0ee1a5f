"""A conversation as one document. It says which of its steps it lacks, and why."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from itertools import groupby
from typing import Any

from hctx_core.digest.terminal import clean
from hctx_core.figures import counted
from hctx_core.index.activity import Conversation
from hctx_core.original import IMAGE_TYPES

_NO_SYSTEM_PROMPT = "The client's system prompt is not included."


def gather(conversation: Conversation) -> dict[str, Any]:
    from hctx_addons.engine import kept, whole  # slow to import, and the listing does without it

    stored = kept(conversation)
    held = stored.step_numbers()
    missing = [] if 0 in held else ["the opening"]
    for is_held, run in groupby(range(1, stored.steps + 1), held.__contains__):
        if not is_held:
            missing.append(_span(list(run)))
    if missing:
        note = (
            f"Missing: {' and '.join(missing)}. That has expired or was purged, or it was sent while "
            "conversations were not being kept. The client's own transcript has it."
        )
    else:
        reply = ", and the model's last reply" if stored.steps + 1 in held else ""
        steps = f"all {stored.steps} steps" if stored.steps > 1 else counted(stored.steps, "step")
        note = f"Complete: the opening and {steps}{reply}."
    return {
        "conversation": conversation.id,
        **{name: getattr(conversation, name) for name in ("title", "session", "project", "client", "model")},
        "last_request": _when(conversation),
        "steps": stored.steps,
        "missing": missing,
        "note": f"{note} {_NO_SYSTEM_PROMPT}",
        "entries": list(whole(stored.entries())),
    }


def as_json(document: dict[str, Any]) -> Iterator[str]:
    yield json.dumps(document, ensure_ascii=False, indent=1)


def as_markdown(document: dict[str, Any]) -> Iterator[str]:
    """All stored text is fenced, so that none of it can pass for a heading or run as HTML in a viewer."""
    yield f"# Conversation {document['conversation']}\n"
    for name in ("title", "project", "session", "client", "model", "last_request"):
        if document[name]:
            yield f"- {name.replace('_', ' ').capitalize()}: {_code(document[name])}"
    yield f"\n> {document['note']}"
    step = None
    for entry in document["entries"]:
        if entry["step"] != step:
            step = entry["step"]
            yield f"\n## {f'Step {step}' if step else 'Opening'}"
        yield f"\n### {entry['role'].capitalize()} {_code(entry['detail'])}".rstrip()
        if text := entry["text"]:
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
            yield f"\n{fence}\n{text}\n{fence}"
        for attachment in entry["attachments"]:
            known = attachment["media_type"] in IMAGE_TYPES
            media_type = attachment["media_type"] if known else "application/octet-stream"
            yield f"\n{'!' if known else ''}[attachment](data:{media_type};base64,{attachment['base64']})"
    if document["missing"]:
        yield f"\n> {document['note']}"


def listing(conversations: list[Conversation]) -> Iterator[str]:
    yield f"{'Conversation':<18}{'Last request':<18}{'Steps':>5}  Client, session and project"
    for each in conversations:
        names = "  ".join(clean(name) or "-" for name in (each.client, each.session, each.project))
        yield f"{each.id:<18}{_when(each)[:16].replace('T', ' '):<18}{each.steps:>5}  {names}"
        if each.title:
            yield f"  {each.title}"


def _when(conversation: Conversation) -> str:
    return datetime.fromtimestamp(conversation.time).astimezone().isoformat(timespec="seconds")


def _span(steps: list[int]) -> str:
    return f"step {steps[0]}" if len(steps) == 1 else f"steps {steps[0]}-{steps[-1]}"


def _code(text: str) -> str:
    return text and f"`{' '.join(text.replace('`', ' ').split())}`"
