"""The settings that hooks go by. They are checked once, and then read from a note until the file changes."""

import os

from hctx_core.hooks import files, notes
from hctx_hooks import libraries
from hctx_hooks.json_fields import dumps, fields_of

_KEYS = (
    "sandbox.enabled",
    "sandbox.routing",
    "sandbox.memoryInjection",
    "sandbox.autoIndexSessionEvents",
    "compression.paused",
    "compression.pausedProjects",
    "compression.enabled",
    "compression.neverFold.tools",
    "compression.neverFold.commands",
)

type Settings = dict[str, object]


def hook_settings() -> Settings:
    """Raises for a faulty file: it may be the one that turns shrinking or memory off."""
    try:
        with open(os.path.join(files.home_folder(), "config.json"), "rb") as file:
            note = notes.checked_settings(file.read())
    except FileNotFoundError:
        note = notes.checked_settings(b"")
    if (known := fields_of(note.read())).keys() >= set(_KEYS):
        return known
    libraries.load()
    from hctx_core.config import load_config

    config = load_config()
    settings = {key: config[key] for key in _KEYS}
    note.write(dumps(settings))
    return settings


def is_paused(settings: Settings, folder: str) -> bool:
    projects = settings["compression.pausedProjects"]
    if settings["compression.paused"] or not (projects and isinstance(projects, list)):
        return bool(settings["compression.paused"])
    from hctx_core import home  # slow to import

    return home.project_of(folder) in projects
