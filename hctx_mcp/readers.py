"""Which conversation is calling. A hook may have named its session; otherwise the proxy's traffic tells."""

from functools import cache, lru_cache, partial

from hctx_core.clients import find_client
from hctx_core.hooks import notes
from hctx_core.index import contexts, originals, projects, transcripts
from hctx_core.index.contexts import IDLE_SECONDS, Context
from hctx_core.proxy.launch import UNNAMED_SESSION
from hctx_core.reader import Reader
from hctx_mcp.workspace import Workspace

# A fold never changes, and lasts for many searches.
_text_of_fold = lru_cache(maxsize=2)(originals.text_of_fold)


def reader_of(workspace: Workspace) -> Reader:
    callers = _possible_callers(workspace)
    # A sub-agent shares its parent's session, but has a context of its own.
    active = [each for each in callers if each.time > callers[0].time - IDLE_SECONDS]
    caller = active[0] if len(active) == 1 else None
    return Reader(
        workspace.project,
        sessions=(workspace.session, *(each.session for each in callers)),
        folds=tuple(each.fold for each in callers if each.fold),
        conversations=tuple(each.conversation for each in active),
        earlier_name=_earlier_name(workspace),
        folder=workspace.root,
        rules=workspace.policy,
        in_view=cache(partial(_in_view_of, caller)) if caller else str,
        in_view_since=caller.began if caller else None,
    )


def _in_view_of(caller: Context) -> str:
    folded = _text_of_fold(caller.fold) if caller.fold else ""
    return f"{folded}\n{transcripts.unfolded_text(caller.conversation)}"


def _possible_callers(workspace: Workspace) -> list[Context]:
    """The latest first. The caller has sent a request since we started, so older ones do not count."""
    if not (recent := contexts.since(workspace.started)):
        return []
    here = (*projects.names_of(workspace.project), "")
    named = [each for each in recent if each.session == workspace.session]
    others = [
        each
        for each in recent
        if each not in named and each.project in here and _may_be_one_client(each.client, workspace.client)
    ]
    if workspace.session_is_certain:  # the proxy may still know it only as an unnamed session
        others = [] if named else [each for each in others if _is_unnamed(each.session)]
    elif named:  # after `/clear`, the session that we were started with falls silent and another begins
        others = [each for each in others if each.began >= named[0].time]
    others = [each for each in others if each.time > others[0].time - IDLE_SECONDS]
    return [each for each in recent if each in named or each in others]


def _may_be_one_client(one: str, other: str) -> bool:
    return one == other or not (find_client(one) and find_client(other))


def _is_unnamed(session: str) -> bool:
    return not session or session.startswith(UNNAMED_SESSION)


def _earlier_name(workspace: Workspace) -> str | None:
    if workspace.session.startswith(made_up := Workspace.made_up_prefix(workspace.client)):
        return made_up  # each start of the server makes up a new name with this prefix
    return "" if notes.was_resumed(workspace.session).read() else None
