"""All that a hook tells the next one, the MCP server or the proxy. Each function names one small file."""

import os
import time

from hctx_core import VERSION
from hctx_core.hooks import files

LAUNCH_VARIABLE = "HYPERCONTEXT_LAUNCH"
SAME_EVENT = 3  # seconds within which two hooks with the same input were run for one event


class Note:
    def __init__(self, kind: str, *about: object) -> None:
        self._name = f"{kind}-{files.key_of(*about)}"
        self._path = os.path.join(files.folder(files.NOTES), self._name)

    def read(self) -> str:
        """Empty if there is none."""
        try:
            with open(self._path, "rb") as file:
                return file.read().decode(errors="surrogatepass")
        except (OSError, ValueError):
            return ""

    def write(self, value: str | int) -> None:
        files.put(files.NOTES, self._name, str(value))

    def take(self) -> str:
        """Read and remove. Of two processes that try at once, one gets the text."""
        text = self.read()
        return text if text and files.discard(self._path) else ""


def folder_of(session: str) -> Note:
    """Where the session started. That there is one also tells the proxy that hooks run in it."""
    return Note("folder", session)


def was_resumed(session: str) -> Note:
    """There if the session started from a history, which may have been made under another id."""
    return Note("resumed", session)


def session_of_launch(launch: str, client: str) -> Note:
    """For the proxy, since some clients name their session only to their hooks."""
    return Note("launch", launch, client)


def session_of_call(client: str, arguments: object) -> Note:
    """From the hook that precedes a call to a tool of ours, for the server that gets the same arguments."""
    given = arguments.items() if isinstance(arguments, dict) else ()
    return Note("call", client, sorted(item for item in given if isinstance(item[1], str | list)))


def server_of(client: str, process: str) -> Note:
    """Our MCP server, for the hooks of the client's process that started it."""
    return Note("server", client, process)


def opening_of(circumstances: object, first_message: object) -> Note:
    """What our MCP server last replied to a client that began so, for its next start."""
    return Note("opening", circumstances, first_message)


def errand_runner() -> Note:
    """The port and the two secrets of a server that does slow work for this installation's hooks."""
    return Note("errands", VERSION, os.path.normcase(os.path.abspath(__file__)))


def has_decompressed(session: str, agent: str) -> Note:
    """There once a sub-agent has shown that it has that tool."""
    return Note("decompressed", session, agent)


def snapshot_attempts_left(session: str) -> Note:
    """There while the session's snapshot is due."""
    return Note("snapshot", session)


def hints_given(session: str) -> Note:
    return Note("hints", session)


def last_refused(session: str, agent: str, call: str) -> Note:
    """The time and the id of the same call when it was last refused."""
    return Note("refused", session, agent, call)


def last_shrunk(session: str, agent: str) -> Note:
    """The call, its time and its id, until anything else happens."""
    return Note("shrunk", session, agent)


def checked_settings(config_file: bytes) -> Note:
    return Note("settings", VERSION, config_file)


def transcript_tally(path: str, cwd: str) -> Note:
    """What the status line has added up so far."""
    return Note("tally", path, cwd)


def is_first(*event: object) -> bool:
    """Whether no other hook has just taken on this event."""
    path = os.path.join(files.folder(files.SEEN), files.key_of(*event))
    try:
        os.close(files.create(path, os.O_EXCL))
    except FileExistsError:
        if abs(time.time() - os.stat(path).st_mtime) < SAME_EVENT:
            return False
        os.utime(path)
    return True
