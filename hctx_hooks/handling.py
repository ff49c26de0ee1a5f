"""What each event leads to."""

import os

from hctx_core.calls import kinds
from hctx_core.calls.kinds import LARGEST_WHOLE, MCP, OURS, SHELL, WEB
from hctx_core.hooks import dialects, notes
from hctx_hooks import cut_failures, memory
from hctx_hooks.answers import Answer
from hctx_hooks.event import Event
from hctx_hooks.settings import Settings, hook_settings, is_paused


def handle(event: Event) -> Answer:
    if not event.fields or event.is_from_another_client:
        return Answer()
    settings = hook_settings()
    _share_identity(event)
    if is_paused(settings, event.folder):
        return Answer()
    if event.name == dialects.BEFORE_TOOL:
        return _before_tool(event, settings)
    if event.name == dialects.START and settings["sandbox.routing"] != "advisory":
        cut_failures.ask_shell_for_copies(event)
    restored = cut_failures.restore(event)
    memory.record(event, settings)
    if event.name in (dialects.AFTER_TOOL, dialects.TOOL_FAILED, dialects.PROMPT):
        _forget_last_shrunk(event)
    answer = Answer()
    if event.name in (dialects.AFTER_TOOL, dialects.TOOL_FAILED):
        answer = _after_tool(event, settings, restored)
    given_back = memory.give_back(event, settings)
    answer.context = "\n".join(filter(None, [given_back, answer.context]))
    return answer


def _share_identity(event: Event) -> None:
    """The client's own id for the session goes to the MCP server, and to the proxy, which may not see it."""
    is_start = event.name == dialects.START and event.fields.get("source") != "compact"
    if is_start or not notes.folder_of(event.session).read():
        notes.folder_of(event.session).write(event.cwd)
    if is_start and event.fields.get("source") in ("resume", "fork"):
        notes.was_resumed(event.session).write(1)
    if event.name in (dialects.START, dialects.PROMPT) and (launch := os.environ.get(notes.LAUNCH_VARIABLE)):
        notes.session_of_launch(launch, event.client).write(event.session)
    if event.name == dialects.BEFORE_TOOL and event.kind == OURS:
        notes.session_of_call(event.client, event.arguments).write(event.session)


def _before_tool(event: Event, settings: Settings) -> Answer:
    is_strict = settings["sandbox.routing"] == "strict" and settings["sandbox.enabled"]
    if not is_strict or event.kind not in (SHELL, WEB) or not _may_flood(event):
        return Answer()
    from hctx_hooks.routing import redirect

    return redirect(event)


def _may_flood(event: Event) -> bool:
    """A quick test, so that most commands need not be parsed. A wrong yes only costs time."""
    from hctx_hooks.floods import CLUES

    command = kinds.command_of(event.arguments).lower()
    return event.kind == WEB or any(clue in command for clue in CLUES)


def _after_tool(event: Event, settings: Settings, restored: bool) -> Answer:
    if event.kind == OURS and event.agent and event.tool.endswith("decompress") and event.outcome != "failed":
        notes.has_decompressed(event.session, event.agent).write("yes")
    if event.kind not in (SHELL, WEB, MCP):
        return Answer()
    # A client's notice that it saved the output to a file stands at the start of a short result.
    is_saved = "saved to: " in event.output[:200]
    if len(event.output.encode(errors="replace")) <= LARGEST_WHOLE and not (restored or is_saved):
        return Answer()
    from hctx_hooks.routing import after_big_output

    return after_big_output(event, settings, restored)


def _forget_last_shrunk(event: Event) -> None:
    """Only a call that is repeated at once comes whole. After an edit or a prompt, it is a new run."""
    note = notes.last_shrunk(event.session, event.agent)
    if (shrunk := note.read()) and not shrunk.startswith(event.call_key):
        note.take()
