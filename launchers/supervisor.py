"""Keeps the proxy up, and aware of a launch, for as long as its client runs."""

import threading
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from types import TracebackType
from typing import Self

from hctx_core import HctxError
from hctx_core.config import Config
from hctx_core.proxy.launch import Launch
from launchers import daemon
from launchers.running import was_stopped_on_purpose

_LOOK_SECONDS = 0.1
_LOOKS_PER_REPORT = 20
_RETRY_SECONDS = 1
_FIRST_ANSWER_SECONDS = 30  # generous, since giving up leaves the whole run unfolded


class Supervisor:
    def __init__(self, launch: Launch, proxy: daemon.Proxy, folder: Path) -> None:
        self.sessions = {launch.session}  # and every session id in the client's requests
        self._launch, self._proxy, self._folder = launch, proxy, folder
        # The client knows only this address, whatever the config says by now.
        self._address = Config({"compression": {"host": proxy.record.host, "port": proxy.record.port}})
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> Self:
        if not self._register(_FIRST_ANSWER_SECONDS):
            raise HctxError("the running proxy is stuck, or of another version; run `hctx start --restart`")
        self._thread.start()
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        self._ended.set()
        self._register()

    def _register(self, seconds: float = 5) -> bool:
        answer = self._proxy.ask("POST", "launch", asdict(self._launch), seconds) or {}
        self.sessions = self.sessions | set(answer.get("sessions", []))
        return "sessions" in answer

    def _watch(self) -> None:
        looks = 0
        while not self._ended.wait(_LOOK_SECONDS):
            looks += 1
            if not self._proxy.is_alive():
                self._revive()
            elif looks % _LOOKS_PER_REPORT == 0:
                self._register()

    def _revive(self) -> None:
        # The terminal is the client's, so a failure shows only in the proxy's log.
        with suppress(HctxError, OSError):
            if daemon.find_proxy() or not was_stopped_on_purpose(self._folder):
                self._proxy, _ = daemon.start(self._address)
                self._register()
                return
        self._ended.wait(_RETRY_SECONDS)
