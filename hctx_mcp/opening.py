"""Answering a client's opening from memory, because the mcp package takes long to import.

The opening is all that a client sends up to its first `tools/list`. The server's replies to it are kept. A
later start repeats them for as long as the client's messages, our code and the circumstances are the same.
The server then loads and is given every message all the same, so that it knows the client.
"""

import json
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from hctx_core.config import Config
from hctx_core.hooks import notes
from hctx_core.rules.usable import can_run_code, runs_tools_unasked
from hctx_core.shell import powershell_edition

type Message = dict[str, Any]

_LAST_METHOD = "tools/list"
_METHODS = (
    *("initialize", "notifications/initialized", "server/discover", "ping", "logging/setLevel"),
    *("prompts/list", "resources/list", "resources/templates/list", _LAST_METHOD),
)
_METHOD_NOT_FOUND = -32601  # the only error that is sure to come again
_LONGEST_MESSAGE, _MOST_MESSAGES = 20_000, 20
_READING_SECONDS = 2  # after which we go on, though the client has not yet read a reply
_ANSWERED = "hctx-answered-"  # starts the id under which the server gets a request that has had its reply


class Opening:
    """Stands between the client and the server, for which it is a text file of one message a line."""

    def __init__(
        self, client: str, config: Callable[[], Config], folder: Path, incoming: BinaryIO, outgoing: BinaryIO
    ) -> None:
        self.started = time.time()
        self._client, self._config, self._folder = client, config, folder
        self._incoming, self._outgoing = incoming, outgoing
        self._circumstances_at_start = self._circumstances()
        self._read_ahead: deque[bytes] = deque()
        # This start's opening, for the next: each message with its reply, both without their id.
        self._exchanges: list[dict[str, Message]] = []
        self._unanswered: dict[int | str, dict[str, Message]] = {}
        self._is_over = self._is_worth_keeping = False

    def answer_from_memory(self) -> None:
        """Returns once the tools are listed, or at the first message that only the server can answer."""
        remembered: deque[dict[str, Message]] | None = None
        while remembered is None or remembered:
            self._read_ahead.append(line := self._incoming.readline())
            if not (message := _opening_message(line)):
                return
            if remembered is None:
                remembered = deque(self._recall(_comparable(message)))
            if not remembered or (exchange := remembered.popleft())["message"] != _comparable(message):
                return
            if "id" in message:
                self._send_without_deadlock(json.dumps({"id": message["id"]} | exchange["reply"]) + "\n")
                renamed = message | {"id": f"{_ANSWERED}{len(self._read_ahead)}"}
                self._read_ahead[-1] = json.dumps(renamed).encode() + b"\n"

    def readline(self) -> str:
        line = self._read_ahead.popleft() if self._read_ahead else self._incoming.readline()
        if not self._is_over:
            self._note_message(_opening_message(line))
        return line.decode(errors="replace")

    def write(self, line: str) -> None:
        if self._unanswered:
            reply = json.loads(line)
            if "method" not in reply and (number := reply.pop("id", None)) in self._unanswered:
                self._note_reply(number, reply)
                if str(number).startswith(_ANSWERED):
                    return
        self._send(line)

    def _send(self, line: str) -> None:
        with suppress(OSError):  # the client has gone, and the end of its input will end us
            self._outgoing.write(line.encode())
            self._outgoing.flush()

    def _send_without_deadlock(self, line: str) -> None:
        """A pipe on Windows holds less than our list, and a client may finish writing before it reads."""
        sending = threading.Thread(target=self._send, args=(line,), daemon=True)
        sending.start()
        sending.join(_READING_SECONDS)

    def _note_message(self, message: Message | None) -> None:
        if not message or len(self._exchanges) == _MOST_MESSAGES or message.get("id") in self._unanswered:
            self._is_over = True
            return
        self._exchanges.append({"message": _comparable(message)})
        if "id" in message:
            self._unanswered[message["id"]] = self._exchanges[-1]
            self._is_over = self._is_worth_keeping = message["method"] == _LAST_METHOD

    def _note_reply(self, number: int | str, reply: Message) -> None:
        """The last one is kept before it is sent: a client that only checks on us ends us at once."""
        self._unanswered.pop(number)["reply"] = reply
        if not self._is_worth_keeping or self._unanswered:
            return
        errors = (exchange.get("reply", {}).get("error") for exchange in self._exchanges)
        if all(error["code"] == _METHOD_NOT_FOUND for error in errors if error):
            with suppress(OSError):  # the next start is then a slow one
                self._keep()

    def _keep(self) -> None:
        files = {file: _stamp(file) for file in _code_files()}
        is_code_as_loaded = all(changed / 1e9 < self.started for changed, _ in files.values())
        if is_code_as_loaded and self._circumstances() == self._circumstances_at_start:
            kept = {"files": files, "exchanges": self._exchanges}
            self._note(self._exchanges[0]["message"]).write(json.dumps(kept))

    def _recall(self, first_message: Message) -> list[dict[str, Message]]:
        with suppress(OSError, ValueError):
            kept = json.loads(self._note(first_message).read())
            if all(_stamp(file) == stamp for file, stamp in kept["files"].items()):
                return list(kept["exchanges"])
        return []

    def _note(self, first_message: Message) -> notes.Note:
        return notes.opening_of(self._circumstances_at_start, first_message)

    def _circumstances(self) -> tuple[object, ...]:
        """All that the instructions and the list of tools depend on, apart from the code's content."""
        installation = (__file__, sys.prefix, sys.version)
        rules = (can_run_code(self._client, self._folder), runs_tools_unasked(self._client))
        return (*installation, self._client, self._config().as_json(), *rules, powershell_edition())


def _opening_message(line: bytes) -> Message | None:
    """None for anything else. Whatever is odd is left to the server."""
    if len(line) > _LONGEST_MESSAGE:
        return None
    try:
        message = json.loads(line.decode())
    except (ValueError, RecursionError):
        return None
    if not isinstance(message, dict) or message.get("method") not in _METHODS:
        return None
    number = message.get("id", 0)
    return message if type(number) is int or (type(number) is str and number.isascii()) else None


def _comparable(message: Message) -> Message:
    """Without its id and the client's version. No reply depends on them, and some clients update daily."""

    def without_version(fields: Message) -> Message:
        version = fields.get("version")
        return fields | {"version": ""} if isinstance(version, str) and version.isascii() else fields

    plain: Message = json.loads(json.dumps(message), object_hook=without_version)
    return plain | {"id": None} if "id" in plain else plain


def _code_files() -> Iterator[str]:
    """Each loaded module of ours, and one of each library, since an upgrade replaces all its files."""
    for name, module in sys.modules.copy().items():
        is_library = "." not in name and name not in sys.stdlib_module_names and name != "__main__"
        if (is_library or name.startswith("hctx_")) and (file := getattr(module, "__file__", None)):
            yield file


def _stamp(file: str) -> list[int]:
    status = os.stat(file)  # noqa: PTH116 (quicker)
    return [status.st_mtime_ns, status.st_size]
