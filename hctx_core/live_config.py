"""The config as it is now, so that a change needs no restart."""

from collections.abc import Callable
from pathlib import Path

from hctx_core import HctxError, home
from hctx_core.config import Config, load_config


class LiveConfig:
    def __init__(self, load: Callable[[], Config] = load_config) -> None:
        self._file, self._load = home.config_file(), load
        self._stamp, self._config = _stamp(self._file), load()

    def __call__(self) -> Config:
        """While the file is broken, its last good content holds."""
        if (stamp := _stamp(self._file)) != self._stamp:
            try:
                self._config = self._load()
            except HctxError as error:
                import logging  # slow to import, and a client waits for the MCP server's start

                logging.getLogger(__name__).error("%s", error)
            self._stamp = stamp  # last, so that no other thread takes the old content for current
        return self._config


def _stamp(file: Path) -> tuple[int, ...] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
