"""Runs the proxy in this process."""

import asyncio
import gc
import logging
import os
import secrets
import signal
import sys

import hctx_addons.few_imports  # noqa: F401

# isort: split

from filelock import FileLock, Timeout
from mitmproxy.master import Master
from mitmproxy.options import Options

from ca import authority
from hctx_addons import bodies
from hctx_addons.addons import all_addons
from hctx_addons.dispatch import Dispatcher
from hctx_addons.logs import start_logging
from hctx_core import VERSION, HctxError, home
from hctx_core.live_config import LiveConfig
from hctx_core.proxy.record import ProxyRecord, chosen_token, record_file, start_of, write_record

logger = logging.getLogger(__name__)

_SILENCE_SECONDS = 3600  # a model may think for a long time without sending a byte
# After each read or write, a request waits this long for a busy thread to give up the interpreter.
# Python's default is 5 ms, and on Windows less than 1 ms would make it spin.
_SWITCH_SECONDS = 0.001 if sys.platform == "win32" else 0.0002
# Python's default is 10. A full collection stops every thread, for a tenth of a second with 50 conversations.
_FULL_COLLECTION_EVERY = 50


def serve(foreground: bool, address: tuple[str, int] | None = None) -> None:
    """Returns once the proxy has been stopped. Without an address, it listens where the config says."""
    config = LiveConfig()
    host, port = address or (config()["compression.host"], config()["compression.port"])
    token = chosen_token(host) or secrets.token_urlsafe(24)
    record = ProxyRecord(os.getpid(), start_of(os.getpid()), host, port, token, secrets.token_hex(16))
    os.umask(0o077)  # for the files that mitmproxy makes
    try:
        lock = FileLock(home.private_folder(home.state_folder()) / "proxy.lock", mode=0o600).acquire(
            timeout=0
        )
    except Timeout:
        raise HctxError(f"a proxy is already running for {home.home()}") from None
    with lock:
        start_logging(also_to_terminal=foreground)
        write_record(record)
        try:
            asyncio.run(_run(config, record))
        finally:
            record_file().unlink(missing_ok=True)


async def _run(config: LiveConfig, record: ProxyRecord) -> None:
    authority.ensure(config()["compression.extraHosts"])  # or mitmproxy would make one with no constraints
    master = Master(
        Options(listen_host=record.host, listen_port=record.port, confdir=str(authority.folder()))
    )
    Dispatcher.install(master)
    master.addons.add(*all_addons(config, record))
    master.options.update(
        connection_strategy="lazy",
        upstream_cert=False,
        http2=False,  # it costs five times as much here, and a request cannot be sent again on its stream
        http3=False,
        tcp_timeout=_SILENCE_SECONDS,
        stream_large_bodies=str(bodies.MOST_BYTES),  # they pass unread
        websocket=False,  # after the upgrade, bytes are relayed as they are
    )
    loop, control = asyncio.get_running_loop(), master.addons.get("control")
    sys.setswitchinterval(_SWITCH_SECONDS)
    signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(control.stop))
    signal.signal(signal.SIGINT, lambda *_: master.shutdown())
    gc.freeze()  # so that no request pays for scanning the libraries' objects
    gc.set_threshold(*gc.get_threshold()[:2], _FULL_COLLECTION_EVERY)
    logger.info("HyperContext %s is starting on %s", VERSION, record.url)
    await master.run()
    logger.info("Stopped")
