"""Choosing the conversation to hand over, and storing its briefing."""

from pathlib import Path

from hctx_addons.engine import briefing, kept
from hctx_core import HctxError, home
from hctx_core.clients import find_client
from hctx_core.index import activity, originals, projects, transcripts
from hctx_core.index.activity import Conversation
from hctx_core.original import Original
from hctx_core.reader import Reader, note_disclosed
from hctx_core.rules.hosts import policy_of
from hctx_core.text import from_bytes


def latest_here() -> Conversation:
    """This project's latest conversation.

    Failed requests count too. When a quota runs out, the last answered request may be a sub-agent's.
    """

    def last_heard(conversation: Conversation) -> float:
        transcript = transcripts.find(conversation.session, conversation.id)
        return max(conversation.time, transcript.time if transcript else 0)

    here = projects.names_of(home.project_of("."))
    if not (found := [each for each in activity.conversations() if each.project in here]):
        raise HctxError(
            "no conversation of this project went through the proxy. To see the others: hctx export --list"
        )
    return max(found, key=last_heard)


def client_name(conversation: Conversation) -> str:
    client = find_client(conversation.client)
    return client.name if client else "another client"


def briefing_for(client_id: str, conversation: Conversation) -> list[Original]:
    """Leaves out the calls that name a file which that client's rules forbid it to read."""
    stored, root = kept(conversation), home.project_root(".")
    if not (stored.opening or stored.fold or stored.newest):
        raise HctxError(
            f"nothing of conversation {conversation.id} is stored: it has expired, or was not kept"
        )
    reader = Reader(home.project_of("."), folder=root, rules=lambda: policy_of(client_id, root, Path.cwd()))
    return briefing(stored, conversation.title, client_name(conversation), reader.may_see_call)


def text_of(pieces: list[Original]) -> str:
    return from_bytes(b"".join(pieces[-1].blocks()))


def store(pieces: list[Original], conversation: Conversation) -> str:
    """Returns its reference. It is purged with the old conversation, and keys stay masked for the new one."""
    originals.store(pieces, originals.Holder(conversation.project, conversation.session, originals.UNLISTED))
    note_disclosed(" ".join([text_of(pieces), *(piece.ref for piece in pieces)]))
    return pieces[-1].ref
