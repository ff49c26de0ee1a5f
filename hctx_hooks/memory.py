"""Recording events, and deciding when the session's snapshot is due."""

import time

from hctx_core.calls import kinds
from hctx_core.calls.kinds import AGENT, EDIT, PLAN, SHELL
from hctx_core.hooks import dialects, files, notes
from hctx_hooks import complain, libraries
from hctx_hooks.event import Event
from hctx_hooks.json_fields import dumps
from hctx_hooks.settings import Settings

_LONGEST_TEXT = 200_000  # characters
_VERDICT = 400  # characters that tell how a call ended
_LONGEST_SPOOL = 500  # records. The MCP server empties it long before, if there is one.
_ATTEMPTS = 3  # events on which we try to give a snapshot, if the index cannot be used
_OUTPUT_MATTERS = ("test", "git", "check", "verify", "spec", "jest", "mocha", "tox", "unit")
_FILE_CONTENT = (
    "content",
    "contents",
    "file_text",
    "old_string",
    "new_string",
    "oldString",
    "newString",
    "edits",
)


def record(event: Event, settings: Settings) -> None:
    if not (told := _told_by(event)):
        return
    which = (event.call_id, event.arguments) if event.call_id else (event.fields.get("prompt_id"), told)
    if not notes.is_first(event.session, which):
        return
    now = time.time_ns()
    told |= {"session": event.session, "folder": event.folder, "cwd": event.cwd, "time": now / 1e9}
    told |= {"searchable": settings["sandbox.autoIndexSessionEvents"], "by_subagent": bool(event.agent)}
    files.put(files.SPOOL, f"{now:020}-{files.key_of(event.call_id, event.session)}", dumps(told))


def _told_by(event: Event) -> dict[str, object]:
    """The fields of a `Record`. Reads and searches leave none."""
    if event.name == dialects.PROMPT:
        is_users = event.prompt.strip() and not (event.agent or event.fields.get("is_internal_continuation"))
        return {"kind": "prompt", "text": _ends(event.prompt)} if is_users else {}
    if event.name in (dialects.STOP, dialects.SUBAGENT_STOP):
        kind = "reply" if event.name == dialects.STOP else AGENT
        return {"kind": kind, "text": _ends(event.last_message)} if event.last_message else {}
    if event.kind not in (SHELL, EDIT, PLAN, AGENT):
        return {}
    text, outcome = event.output, event.outcome
    command = kinds.command_of(event.arguments)
    is_routine = outcome != "failed" and not any(word in command for word in _OUTPUT_MATTERS)
    if event.kind == EDIT:  # some clients tell a failure only by their wording, and some answer with the file
        text = text[:_VERDICT] if event.text_field or isinstance(event.response, str) else ""
        if event.name == dialects.AFTER_TOOL and not (text or outcome):
            outcome = "passed"  # where there is no answer to read, the event itself says so
    elif event.kind == SHELL and event.exit_code:
        text = f"Exit code: {event.exit_code}\n{text}"  # it ran, so its output cannot pass for a refusal
    elif event.kind == SHELL and is_routine:
        text = "" if outcome else text[:_VERDICT]
    if event.kind == AGENT and isinstance(event.response, dict) and not event.text_field:
        return {}  # the sub-agent has only been started, and has no findings yet
    arguments = {key: value for key, value in event.arguments.items() if key not in _FILE_CONTENT}
    return {
        "kind": event.kind,
        "text": _ends(text),
        "tool": event.tool,
        "arguments": arguments,
        "outcome": outcome,
    }


def _ends(text: str) -> str:
    half = _LONGEST_TEXT // 2
    return text if len(text) <= _LONGEST_TEXT else f"{text[:half]}\n[…]\n{text[-half:]}"


def give_back(event: Event, settings: Settings) -> str:
    """A compaction or a resume makes the snapshot due. It goes with the next event that can carry it."""
    mode, source = str(settings["sandbox.memoryInjection"]), event.fields.get("source")
    if event.name == dialects.START and len(files.listed(files.SPOOL)) > _LONGEST_SPOOL:
        libraries.load_index()
        from hctx_core.memory.spool import drain

        drain()
    if mode == "off" or event.agent:
        return ""
    is_back = event.name == dialects.START and source in ("compact", "resume")
    due = notes.snapshot_attempts_left(event.session)
    if event.name == dialects.COMPACTING or (is_back and notes.is_first(event.session, "back", source)):
        due.write(_ATTEMPTS)
    if event.name not in event.dialect.adds_context or not (attempts := int(due.take() or 0)):
        return ""
    from hctx_hooks import errands

    try:
        if snapshot := errands.snapshot(event.folder, event.session, mode):
            errands.count(event.folder, event.session, event.name, event.call_id, 0, snapshot)
        return snapshot
    except Exception as error:
        complain(error)
        due.write(attempts - 1)
        return ""
