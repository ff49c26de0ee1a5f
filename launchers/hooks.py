"""Our hooks for one run, where a recipe's documents cannot carry them. Nothing of the user's is edited."""

import hashlib
import json
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from hctx_core import SERVER_NAME, home
from hctx_core.clients.client import Recipe
from hctx_core.config import parse
from hctx_core.hooks.entries import Settings, hook_settings, opencode_variables, plugin_source
from launchers.client_settings import merged

_QWEN_DEFAULTS = "QWEN_CODE_SYSTEM_DEFAULTS_PATH"
_QWEN_SYSTEM = {"darwin": "/Library/Application Support/QwenCode", "win32": "C:/ProgramData/qwen-code"}
_CODEX_FLAGS = (
    r"C:\<session-flags>\config.toml" if sys.platform == "win32" else "/<session-flags>/config.toml"
)


def with_hooks(client_id: str, recipe: Recipe, folder: Path) -> tuple[Recipe, dict[str, str]]:
    """The recipe, and variables to set. Files go into `folder`, which lasts as long as the run."""
    match recipe.hooks_by:
        case "plugin":
            home.write_private(plugin := folder / f"{SERVER_NAME}.js", plugin_source(client_id).encode())
            document = recipe.documents[0]._replace(content={"plugin": [plugin.as_uri()]})
            return recipe._replace(documents=(*recipe.documents, document)), opencode_variables()
        case "system defaults":
            settings = merged(_qwen_defaults(), hook_settings(client_id))
            home.write_private(defaults := folder / "system-defaults.json", json.dumps(settings).encode())
            return recipe, {_QWEN_DEFAULTS: str(defaults)}
        case "trusted flags":
            return recipe._replace(arguments=(*recipe.arguments, *_codex_arguments(client_id))), {}
    return recipe, {}


def _qwen_defaults() -> Settings:
    """The administrator's defaults. Qwen Code reads our file instead, so it must include them."""
    moved = os.environ.get("QWEN_CODE_SYSTEM_SETTINGS_PATH")
    folder = Path(moved).parent if moved else Path(_QWEN_SYSTEM.get(sys.platform, "/etc/qwen-code"))
    with suppress(FileNotFoundError):
        return parse(Path(os.environ.get(_QWEN_DEFAULTS) or folder / "system-defaults.json").read_bytes())
    return {}


def _codex_arguments(client_id: str) -> list[str]:
    """Codex runs a hook only if it trusts the hash of its definition. These flags trust ours for one run."""
    arguments, trusted = [], []
    for event, (group,) in hook_settings(client_id)["hooks"].items():
        (handler,) = group["hooks"]
        command = json.dumps(handler["command"], ensure_ascii=False)
        arguments.append(f'--config=hooks.{event}=[{{hooks=[{{type="command",command={command}}}]}}]')
        name = re.sub(r"(?<!^)(?=[A-Z])", "_", event).lower()
        definition = {"event_name": name, "hooks": [handler | {"timeout": 600, "async": False}]}
        canonical = json.dumps(definition, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        checksum = hashlib.sha256(canonical.encode()).hexdigest()
        trusted.append(f'{json.dumps(f"{_CODEX_FLAGS}:{name}:0:0")}={{trusted_hash="sha256:{checksum}"}}')
    return [*arguments, f"--config=hooks.state={{{','.join(trusted)}}}"]
