"""Finding, starting and stopping the proxy's process."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import psutil

from hctx_core import VERSION, HctxError, home
from hctx_core.config import Config
from hctx_core.proxy.record import OWN_ROUTES, TOKEN_HEADER, ProxyRecord, chosen_token, read_record

_START_SECONDS = 60
_ANSWER_SECONDS = 5
_PORTS_TRIED = 100
if sys.platform == "win32":
    _DETACHED = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
else:
    _DETACHED = 0


class Proxy(NamedTuple):
    """A live proxy of this home."""

    record: ProxyRecord
    process: psutil.Process

    def ask(
        self, method: str, route: str, content: object = None, seconds: float = _ANSWER_SECONDS
    ) -> dict[str, Any] | None:
        """Returns None if nothing answers, or if another program has the port."""
        import http.client  # slow to import, and not needed where no proxy runs

        connection = http.client.HTTPConnection(self.record.url.removeprefix("http://"), timeout=seconds)
        try:
            body = None if content is None else json.dumps(content).encode()
            connection.request(method, OWN_ROUTES + route, body, {TOKEN_HEADER: self.record.token})
            answer = json.loads(connection.getresponse().read())
        except (OSError, ValueError, http.client.HTTPException):
            return None
        finally:
            connection.close()
        return answer if isinstance(answer, dict) and answer.get("instance") == self.record.instance else None

    def health(self) -> dict[str, Any] | None:
        return self.ask("GET", "health")

    def is_alive(self) -> bool:
        try:
            # Linux calls it a zombie once its main thread ends, but other threads may still hold the port.
            ended = self.process.status() == psutil.STATUS_ZOMBIE and self.process.num_threads() <= 1
            return self.process.is_running() and not ended
        except psutil.Error:
            return False


def find_proxy() -> Proxy | None:
    record = read_record()
    try:
        proxy = Proxy(record, psutil.Process(record.pid)) if record and record.is_running() else None
    except psutil.Error:
        return None
    return proxy if proxy and proxy.is_alive() else None


def start(
    config: Config, may_move: bool = False, say: Callable[[str], None] = lambda line: None
) -> tuple[Proxy, bool]:
    """The healthy proxy, and whether this call started it. One of an older release is replaced.

    With `may_move`, a free port stands in for one that another program holds.
    """
    from filelock import FileLock  # like the CA below, slow to import and not needed for a status

    with FileLock(home.private_folder(home.state_folder()) / "start.lock", mode=0o600):
        if (proxy := find_proxy()) and _wait_until_healthy(proxy.is_alive):
            if not is_outdated(proxy):
                return proxy, False
            chosen_token(proxy.record.host)  # raises now, while the old proxy still runs
            say("Replacing the proxy of an older release, once its replies in flight have finished.")
            stop(proxy, on_waiting=lambda count: None)
            config = at_address(config, proxy.record.host, proxy.record.port)  # its clients know no other
        elif may_move:
            config = _on_a_free_port(config)
        prepare(config)
        address = config["compression.host"], str(config["compression.port"])
        with home.private_file(home.log_file()).open("ab") as log:
            process = subprocess.Popen(
                # -P keeps the user's working directory, which may have a `ca.py`, off the import path.
                [sys.executable, "-P", "-m", "hctx_addons", *address],
                cwd=home.home(),
                # Left alone, glibc keeps a heap of freed request bodies for each of our threads.
                env={"MALLOC_ARENA_MAX": "1", **os.environ, "HYPERCONTEXT_HOME": str(home.home())},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=log
                if sys.platform != "win32"
                else subprocess.DEVNULL,  # on Windows an open log cannot be rotated
                start_new_session=True,
                creationflags=_DETACHED,
            )
        if started := _wait_until_healthy(lambda: process.poll() is None):
            return started, True
        last_line = home.log_file().read_text("utf-8", "replace").strip().rpartition("\n")[2]
        raise HctxError(f"the proxy did not start: {last_line} (from {home.log_file()})")


def is_outdated(proxy: Proxy) -> bool:
    """A newer proxy is not outdated, or two installations would keep replacing each other's."""

    def numbers(version: str) -> list[int]:
        return [int(number) for number in re.findall(r"\d+", version)]

    health = proxy.health()
    return health is not None and numbers(health["version"]) < numbers(VERSION)


def at_address(config: Config, host: str, port: int) -> Config:
    return config.with_values({"compression.host": host, "compression.port": port})


def _on_a_free_port(config: Config) -> Config:
    """Counts up from the usual port, so that the choice repeats and dashboard bookmarks keep working."""
    host, usual = config["compression.host"], config["compression.port"]
    ports = range(usual, min(usual + _PORTS_TRIED, 65536))
    return at_address(config, host, next((port for port in ports if not why_not_listen(host, port)), usual))


def _wait_until_healthy(is_alive: Callable[[], bool]) -> Proxy | None:
    """Returns None if the process ends first, for example because it was already stopping."""
    deadline = time.monotonic() + _START_SECONDS
    while is_alive():
        proxy = find_proxy()
        if proxy and (health := proxy.health()) and not health["stopping"]:
            return proxy
        if time.monotonic() > deadline:
            raise HctxError(
                f"the proxy does not answer; try `hctx start --restart`, and see {home.log_file()}"
            )
        time.sleep(0.02)
    return None


def stop(proxy: Proxy, on_waiting: Callable[[int], None]) -> None:
    """Returns once the replies in flight have ended and the process is gone."""
    answer = proxy.ask("POST", "stop")
    if answer and answer["in_flight"]:
        on_waiting(answer["in_flight"])
    if not answer and proxy.is_alive():
        proxy.process.terminate()
    deadline = time.monotonic() + _ANSWER_SECONDS
    while proxy.is_alive():
        if time.monotonic() > deadline:
            if not proxy.health() and proxy.is_alive():
                proxy.process.kill()
            deadline = time.monotonic() + _ANSWER_SECONDS
        time.sleep(0.02)


def prepare(config: Config) -> None:
    """Checks the port and makes the CA. The proxy cannot make it: it does not read the clients' settings."""
    from ca import authority
    from launchers.client_settings import own_hosts

    check_can_listen(config)
    if not authority.load():
        authority.ensure(own_hosts(config))


def check_can_listen(config: Config) -> None:
    host, port = config["compression.host"], config["compression.port"]
    chosen_token(host)
    if cause := why_not_listen(host, port):
        cause = f"it is held by {holder}" if (holder := _holder_of(port)) else cause
        advice = "To use another port: hctx config set compression.port PORT"
        raise HctxError(f"cannot listen on {host}:{port}: {cause}. {advice}")


def why_not_listen(host: str, port: int) -> str:
    """Returns the system's reason, or an empty string if the port is free."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        return error.strerror or str(error)
    return ""


def has_given_way(proxy: Proxy, config: Config) -> bool:
    """Whether the proxy is on another port because the configured one is taken."""
    host, port = config["compression.host"], config["compression.port"]
    return proxy.record.host == host and proxy.record.port != port and bool(why_not_listen(host, port))


def _holder_of(port: int) -> str | None:
    # Process by process, since macOS shows the whole table only to root.
    for process in psutil.process_iter(["name", "cmdline", "net_connections"]):
        connections = process.info["net_connections"] or []
        if any(each.status == psutil.CONN_LISTEN and each.laddr.port == port for each in connections):
            ours = "hctx_addons" in (process.info["cmdline"] or [])
            name = "the proxy of another HYPERCONTEXT_HOME" if ours else process.info["name"]
            return f"{name} (pid {process.pid})"
    return None
