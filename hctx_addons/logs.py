"""The proxy's log. It never holds a credential or a word of a conversation."""

import logging
import re
import traceback
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any

from hctx_core import home

_SECRET = re.compile(r"(?<=\?)\S+|(?<=://)[^/\s@]+(?=@)")


class _PrivateLog(RotatingFileHandler):
    def _open(self) -> TextIOWrapper:
        home.private_file(Path(self.baseFilename))
        return super()._open()


class _Discreet(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        if not record.name.startswith("hctx"):
            # mitmproxy quotes what it could not parse, and that may be a header with a key in it.
            record.msg, record.args = re.split(r"b?['\"]", record.getMessage(), maxsplit=1)[0], None
        return _SECRET.sub("…", super().format(record))

    def formatException(self, ei: Any) -> str:
        """Only the traceback and the type. An exception's message may quote a conversation."""
        kind, _, trace = ei
        return "".join(traceback.format_tb(trace)) + getattr(kind, "__name__", "")


def start_logging(also_to_terminal: bool) -> None:
    handlers: list[logging.Handler] = [
        _PrivateLog(home.log_file(), maxBytes=2**21, backupCount=2, encoding="utf-8")
    ]
    if also_to_terminal:
        handlers.append(logging.StreamHandler())
    for handler in handlers:
        handler.setFormatter(_Discreet("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=handlers, force=True)
    logging.getLogger("hctx_addons").setLevel(logging.INFO)
