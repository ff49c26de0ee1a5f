"""Keeping big output out of the context: by a digest, by a hint, or by sending the call elsewhere."""

import os
import time

from hctx_core.calls import kinds
from hctx_core.figures import readable_size
from hctx_core.hooks import notes
from hctx_core.hooks.dialects import AFTER_TOOL
from hctx_core.text import to_bytes
from hctx_hooks import errands, libraries, saved_output
from hctx_hooks.answers import Answer
from hctx_hooks.event import Event
from hctx_hooks.settings import Settings

_MOST_HINTS = {"advisory": 1, "balanced": 3, "strict": 3}  # in a session
_SHORT_STDERR, _PREVIEW = 1000, 2300  # characters
_RUN = "ctx_execute runs a command and returns a digest of its output, keeping the rest searchable."
_FETCH = "ctx_fetch_and_index stores a page, and ctx_search returns the passages that are asked for."


def redirect(event: Event) -> Answer:
    """`strict` only. A call that is made again goes through, so the agent is never stuck."""
    if event.kind == kinds.WEB:
        wanted, advice = "search" not in event.tool.lower(), _FETCH
    else:
        in_background = event.arguments.get("run_in_background") or event.arguments.get("is_background")
        command = kinds.command_of(event.arguments)
        wanted, advice = not in_background and errands.has_flooding_command(command), _RUN
    if not wanted or event.may_lack_tools or not (_server_is_there(event) and _advice_works(event)):
        return Answer()
    last_refused = notes.last_refused(event.session, event.agent, event.call_key)
    if _is_repeat(event, last_refused.read()):
        return Answer()
    last_refused.write(_stamp(event))
    refusal = f"Not run: HyperContext's routing is strict. {advice} If that will not do, repeat this call."
    _count(event, 0, refusal)
    return Answer(refusal=refusal)


def after_big_output(event: Event, settings: Settings, restored: bool) -> Answer:
    """`restored` says that the client has cut the output, and that the event has all of it again."""
    routing = str(settings["sandbox.routing"])
    saved = saved_output.whole_output(event)
    output = saved or event.output
    tool = event.tool if kinds.kind_of(event.tool) else f"mcp__{event.tool}"
    is_cut = restored or bool(saved) or len(output) > event.dialect.longest_result
    # A client that names its file in a field gives us only the output's start, and shows less than that.
    is_only_a_start = not saved and bool(kinds.first_text(event.response, *saved_output.FIELDS))
    if is_only_a_start or not _can_decompress(event):
        return Answer()
    if routing != "advisory" and restored:
        return _add_digest(event, output, tool)
    if not errands.may_shrink(tool, event.arguments, output):
        return Answer()
    is_kept_whole = _is_kept_whole(event, settings)
    if routing != "advisory" and _can_replace(event) and not is_kept_whole:
        return _replace(event, output, tool)
    if routing != "advisory" and is_cut:
        return _add_digest(event, output, tool)
    # A hint recommends the `ctx_*` tools, so there is none if they are off or would gain nothing.
    if is_kept_whole or not settings["sandbox.enabled"] or (routing != "advisory" and _proxy_shrinks_it()):
        return Answer()
    return _hint(event, len(to_bytes(output)), _MOST_HINTS[routing])


def _replace(event: Event, output: str, tool: str) -> Answer:
    last_shrunk = notes.last_shrunk(event.session, event.agent)
    call, _, earlier = last_shrunk.read().partition(" ")
    if call == event.call_key and _is_repeat(event, earlier):
        return Answer()
    text = _stored_digest(event, output, tool, replaces=True)
    last_shrunk.write(f"{event.call_key} {_stamp(event)}")
    if event.exit_code:
        text = f"Exit code {event.exit_code}\n{text}"
    # If the client saved the output to a file, the model would have seen only a preview. Count just that.
    preview = (
        _PREVIEW if isinstance(event.response, dict) and "persistedOutputPath" in event.response else None
    )
    _count(event, len(to_bytes(event.output[:preview])), text)
    return Answer(replacement=_in_place(event, text))


def _add_digest(event: Event, output: str, tool: str) -> Answer:
    """No hook can replace this result. But what failed may be in the part that the client left out."""
    if event.name not in event.dialect.adds_context:
        return Answer()
    if not notes.is_first("digest", event.session, event.call_id, event.call_key):
        return Answer()  # the hooks are installed twice
    text = _stored_digest(event, output, tool, replaces=False)
    _count(event, 0, text)
    return Answer(context=text)


def _is_kept_whole(event: Event, settings: Settings) -> bool:
    tools, commands = settings["compression.neverFold.tools"], settings["compression.neverFold.commands"]
    if not (isinstance(tools, list) and isinstance(commands, list) and (tools or commands)):
        return False
    return errands.is_never_folded(event.tool, kinds.command_of(event.arguments), tools, commands)


def _stored_digest(event: Event, output: str, tool: str, replaces: bool) -> str:
    failed = event.outcome == "failed"
    return errands.stored_digest(
        output, tool, event.arguments, failed, event.folder, event.session, replaces=replaces
    )


def _count(event: Event, taken: int, said: str) -> None:
    errands.count(event.folder, event.session, event.name, event.call_id, taken, said)


def _server_is_there(event: Event) -> bool:
    return errands.server_is_there(event.client, os.getpid())


def _can_decompress(event: Event) -> bool:
    if event.may_lack_tools and not notes.has_decompressed(event.session, event.agent).read():
        return False
    return _server_is_there(event)


def _can_replace(event: Event) -> bool:
    if not (event.dialect.replaces and event.name == AFTER_TOOL and event.is_only_text):
        return False
    # A failure must still read as one, and only an exit code can say that in the text.
    return event.outcome != "failed" or bool(event.exit_code)


def _proxy_shrinks_it() -> bool:
    return notes.LAUNCH_VARIABLE in os.environ


def _in_place(event: Event, text: str) -> object:
    response = event.response
    if event.dialect.replaces == "text" or event.kind == kinds.MCP or not isinstance(response, dict):
        return text
    # The digest covers both streams. A short standard error also stays as it is.
    kept = {name: value for name, value in response.items() if name not in saved_output.FIELDS}
    if len(kinds.first_text(response, "stderr")) > _SHORT_STDERR:
        kept["stderr"] = ""
    return kept | {event.text_field: text}


def _hint(event: Event, size: int, most: int) -> Answer:
    given = int(notes.hints_given(event.session).read() or 0)
    if given >= most or event.name not in event.dialect.adds_context or event.may_lack_tools:
        return Answer()
    if event.kind == kinds.MCP or not notes.is_first("hint", event.session, event.arguments):
        return Answer()
    notes.hints_given(event.session).write(given + 1)
    if not _advice_works(event):
        return Answer()
    advice = _FETCH if event.kind == kinds.WEB else _RUN
    hint = f"HyperContext: that output was {readable_size(size)}. {advice}"
    _count(event, 0, hint)
    return Answer(context=hint)


def _advice_works(event: Event) -> bool:
    """This cannot be an errand: the client's rules are found through the hook's environment."""
    libraries.load()
    from pathlib import Path

    from hctx_core.rules import usable

    if event.kind == kinds.WEB:
        return usable.can_fetch(event.client, Path(event.folder), kinds.first_text(event.arguments, "url"))
    return usable.can_run_code(event.client, Path(event.folder))


def _stamp(event: Event) -> str:
    return f"{time.time()} {event.call_id}"


def _is_repeat(event: Event, earlier_stamp: str) -> bool:
    """Whether the agent made the call again. Hooks that are installed twice see one call, which is not."""
    when, _, call_id = earlier_stamp.partition(" ")
    # The id alone does not tell: some providers give every call the same one.
    is_same = call_id and call_id == event.call_id and time.time() - float(when) < notes.SAME_EVENT
    return bool(when and not is_same)
