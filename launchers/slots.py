"""Filling the catalogue's slots with this installation's paths."""

import os
import sys
from typing import Any

from hctx_core import home
from hctx_core.clients.client import Slot
from hctx_core.clients.server import SERVER_VARIABLES
from hctx_core.hooks.entries import hook_settings


def filled_for(client_id: str, content: Any, variables: dict[str, str] | None = None) -> Any:
    """`variables` are those that a launch sets."""
    if isinstance(content, dict):
        return {key: filled_for(client_id, value, variables) for key, value in content.items()}
    if isinstance(content, list | tuple):
        return [filled_for(client_id, value, variables) for value in content]
    if not isinstance(content, Slot):
        return content
    if content is Slot.HOOKS:
        return hook_settings(client_id)["hooks"]
    # -P keeps the project off sys.path: it may have a ca.py of its own.
    arguments = ["-P", "-m", "hctx_cli", "mcp", "--client", client_id]
    environment = {"HYPERCONTEXT_HOME": str(home.home())}  # some clients pass on no variables
    names = [name for name in SERVER_VARIABLES if name in os.environ or name in (variables or ())]
    return {
        Slot.SERVER_PROGRAM: sys.executable,
        Slot.SERVER_ARGUMENTS: arguments,
        Slot.SERVER_COMMAND: [sys.executable, *arguments],
        Slot.SERVER_ENVIRONMENT: environment,
        Slot.SERVER_ENVIRONMENT_AND_NAMES: environment | {name: f"${name}" for name in names},
        Slot.CLIENT_ENVIRONMENT: variables,
    }[content]
