"""`ctx_purge` and `ctx_upgrade`."""

import json
import shlex
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit
from urllib.request import url2pathname

from hctx_core import VERSION, HctxError
from hctx_core.cleanup.purge import purge_sandbox
from hctx_core.figures import counted
from hctx_core.sources.pages import public_name
from hctx_core.tools.arguments import Arguments
from hctx_mcp.tool import Reply, Tool
from hctx_mcp.workspace import Workspace


class Purge(Arguments, rename="camel"):
    confirm: bool
    scope: Literal["session", "project"] = "session"
    session_id: str = ""


def purge(call: Purge, workspace: Workspace) -> Reply:
    if not call.confirm:
        raise HctxError("Nothing was deleted: confirm must be true.")
    if call.scope == "project" and call.session_id:
        raise HctxError("Nothing was deleted: give either scope project or a sessionId.")
    session = None if call.scope == "project" else call.session_id or workspace.session
    workspace.meter.flush()
    deleted, shared = purge_sandbox(workspace.project, session)
    owner = f"session {session}" if session else "this project"
    sentences = [f"Deleted {counted(deleted, 'stored text')} of {owner}."]
    if shared:
        sentences.append(f"Kept {shared} that another session, project or a folded history holds.")
    return Reply(" ".join([*sentences, "Folded history was not touched."]))


def upgrade(_: Arguments, __: Workspace) -> Reply:
    origin = json.loads(distribution("hypercontext").read_text("direct_url.json") or "{}")
    command = upgrade_command(origin, Path(sys.prefix))
    quoted = subprocess.list2cmdline(command) if sys.platform == "win32" else shlex.join(command)
    return Reply(
        f"This is hctx {VERSION}. Nothing was changed, and no server was asked for a newer version.\n"
        f"To upgrade, the user runs: {quoted}\nThen `hctx start --restart`, and restart the client."
    )


def upgrade_command(origin: dict[str, Any], environment: Path) -> list[str]:
    """`origin` is the installer's record of where the package came from."""
    if origin.get("dir_info", {}).get("editable"):
        return ["git", "-C", url2pathname(urlsplit(origin["url"]).path), "pull"]
    if (environment / "uv-receipt.toml").exists():
        return ["uv", "tool", "upgrade", "--reinstall", "hypercontext"]
    if (environment / "pipx_metadata.json").exists():
        return ["pipx", "reinstall", "hypercontext"]
    source = ("git+" if "vcs_info" in origin else "") + public_name(origin.get("url", "hypercontext"))
    return [sys.executable, "-m", "pip", "install", "--upgrade", source]


CTX_PURGE = Tool(
    "ctx_purge",
    "Delete stored output and indexed text for good, only if the user asks. "
    "Of a session (default: this one) or the project.",
    Purge,
    purge,
    "deletes",
)
CTX_UPGRADE = Tool(
    "ctx_upgrade", "Name the version and the command that upgrades it.", Arguments, upgrade, "reads"
)
