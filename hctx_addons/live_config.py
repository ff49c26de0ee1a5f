"""The config as it is now, so that a change needs no restart."""

import logging
from pathlib import Path

from hctx_core import HctxError, home
from hctx_core.config import Config, load_config

logger = logging.getLogger(__name__)


class LiveConfig:
    def __init__(self) -> None:
        self._file = home.config_file()
        self._stamp, self._config = _stamp(self._file), load_config()

    def __call__(self) -> Config:
        """While the file is broken, its last good content holds."""
        if (stamp := _stamp(self._file)) != self._stamp:
            self._stamp = stamp
            try:
                self._config = load_config()
            except HctxError as error:
                logger.error("%s", error)
        return self._config


def _stamp(file: Path) -> tuple[int, ...] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
