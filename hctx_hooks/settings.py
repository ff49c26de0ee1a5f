"""The settings that hooks go by. They are checked once, and then read from a note until the file changes."""

import os

from hctx_core import VERSION
from hctx_core.hooks import notes
from hctx_hooks import libraries
from hctx_hooks.quick_json import dumps, fields_of

_KEYS = ("sandbox.enabled", "sandbox.routing", "sandbox.memoryInjection", "sandbox.autoIndexSessionEvents")

type Settings = dict[str, object]


def hook_settings() -> Settings:
    """Raises for a faulty file: it may be the one that turns shrinking or memory off."""
    try:
        with open(os.path.join(notes.home_folder(), "config.json"), "rb") as file:
            about = ("settings", VERSION, file.read())
    except FileNotFoundError:
        about = ("settings", VERSION, b"")
    if known := fields_of(notes.read(*about)):
        return known
    libraries.load()
    from hctx_core.config import load_config

    config = load_config()
    settings = {key: config[key] for key in _KEYS}
    notes.write(dumps(settings), *about)
    return settings
