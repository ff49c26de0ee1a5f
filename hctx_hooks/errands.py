"""A hook's slow work. Each errand imports what it needs as it runs, so a hook that delegates loads none."""

from hctx_core import HctxError
from hctx_core.hooks import notes
from hctx_hooks import libraries
from hctx_hooks.delegation import errand


@errand
def server_is_there(client: str, hook_pid: int) -> bool:
    from hctx_core.hooks import presence

    return presence.server_is_there(client, hook_pid)


@errand
def has_flooding_command(line: str) -> bool:
    from hctx_core.calls.pipelines import commands_in
    from hctx_hooks.floods import floods

    return any(map(floods, commands_in(line)))


@errand
def shows_line(output: str, line: str) -> bool:
    """Whatever colour codes either has."""
    from hctx_core.digest.terminal import clean

    return clean(line).strip() in clean(output)


@errand
def may_shrink(tool: str, arguments: object, output: str) -> bool:
    from hctx_core.digest import shrinking

    return shrinking.may_shrink(tool, arguments, output)


@errand
def is_never_folded(tool: str, command: str, tools: list[str], commands: list[str]) -> bool:
    from hctx_core.digest import kept_whole

    return kept_whole.is_named(tool, command, tools, commands)


@errand
def stored_digest(
    output: str, tool: str, arguments: object, failed: bool, folder: str, session: str, *, replaces: bool
) -> str:
    """The text to show in place of the output, or else beside what the client shows of it."""
    libraries.load_index()
    from hctx_core import home
    from hctx_core.digest.shrinking import beside_a_cut, shrunk
    from hctx_core.index.originals import Holder, store

    text, original = (shrunk if replaces else beside_a_cut)(output, tool, arguments, failed)
    store([original], Holder(home.project_of(folder), session, "sandbox/content"))
    return text


@errand
def snapshot(folder: str, session: str, mode: str) -> str:
    """As much of it as `sandbox.memoryInjection` asks for."""
    libraries.load_index()
    from hctx_core import home
    from hctx_core.memory.snapshot import take_snapshot

    if not (taken := take_snapshot(home.project_of(folder), session)):
        return ""
    if mode == "auto" and _is_being_folded(session):
        return taken.pointer  # the fold keeps the user's words and the plan in view
    return taken.minimal if mode == "minimal" else taken.full


def _is_being_folded(session: str) -> bool:
    import psutil

    from hctx_core.index.ledger import Request
    from hctx_core.proxy.record import read_record

    if not ((proxy := read_record()) and psutil.pid_exists(proxy.pid)):
        return False
    # A few, because sub-agents and side requests share the session.
    latest = Request.select(Request.fold).where(Request.session == session).order_by(Request.id.desc())
    return any(latest.limit(5).scalars())


@errand
def count(folder: str, session: str, event_name: str, call_id: str, taken: int, said: str) -> None:
    """For `hctx stats`: the bytes that a hook took in, and all that it put into the context."""
    libraries.load_index()
    from contextlib import suppress

    from hctx_core import home
    from hctx_core.index import ledger, tool_use
    from hctx_core.index.database import INDEX_ERRORS
    from hctx_core.text import to_bytes

    with suppress(HctxError, OSError, *INDEX_ERRORS):  # the answer matters more than its statistics
        if notes.is_first("count", session, call_id, said):
            name = ledger.HOOK + event_name
            tool_use.record(home.project_of(folder), session, name, taken, len(to_bytes(said)))
