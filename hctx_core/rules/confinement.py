"""Running under the same limits as the client's own OS sandbox, or not at all."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from hctx_core import HctxError
from hctx_core.rules.policy import Limits

type _Access = Literal["write", "read", "none"]

# Where Codex's own bubblewrap is: relative to its binary, or to the script that npm installs.
_BESIDE_CODEX = [
    f"{place}/codex-resources/bwrap"
    for place in (".", "..", "../../codex-linux-*/vendor/*", "../node_modules/@openai/codex-linux-*/vendor/*")
]


def can_confine() -> bool:
    return sys.platform == "darwin" or (sys.platform == "linux" and bool(find_bubblewrap()))


def find_bubblewrap() -> str | None:
    """The system's, or else the one that Codex ships for its own sandbox."""
    shipped = (
        str(file)
        for codex in _codex_programs()
        for pattern in _BESIDE_CODEX
        for file in Path(codex).resolve().parent.glob(pattern)
        if os.access(file, os.X_OK)
    )
    return shutil.which("bwrap") or next(shipped, None)


def _codex_programs() -> Iterator[str]:
    """The Codex that started us comes first, since the copy in an editor's extension is not on PATH."""
    import psutil  # slow to import, and seldom needed

    with suppress(psutil.Error):
        yield from (each.exe() for each in psutil.Process().parents() if each.name() == "codex")
    yield from filter(None, [shutil.which("codex")])


def confining_command(limits: Limits, scratch: Path) -> list[str]:
    """The words to put before a command so that it runs within these limits."""
    for folder in limits.settings_folders:
        folder.mkdir(exist_ok=True)  # only what exists can be made read-only
    if sys.platform == "linux" and (bubblewrap := find_bubblewrap()):
        return [bubblewrap, *bubblewrap_options(limits, scratch), "--"]
    if sys.platform == "darwin":
        return ["/usr/bin/sandbox-exec", "-p", seatbelt_profile(limits, scratch)]
    fix = "Install bubblewrap, or use" if sys.platform == "linux" else "Use"
    raise HctxError(
        f"Refused: the client's OS sandbox is on ({limits.origin}), and code cannot be confined the same way "
        f"here. {fix} the client's own shell tool."
    )


def bubblewrap_options(limits: Limits, scratch: Path) -> list[str]:
    options = ["--die-with-parent", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"]
    options += ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    if not limits.network:
        # The sockets in /run, such as Docker's, are a way out too.
        options += ["--unshare-net", "--tmpfs", "/run", "--ro-bind-try", *["/run/current-system"] * 2]
    for path, access in _accesses(limits, scratch):
        if access != "none":
            options += ["--bind" if access == "write" else "--ro-bind", str(path), str(path)]
        else:
            options += ["--tmpfs", str(path)] if path.is_dir() else ["--ro-bind", os.devnull, str(path)]
    return options


def seatbelt_profile(limits: Limits, scratch: Path) -> str:
    operations = {
        "write": "allow file-read* file-write*",
        "read": "deny file-write*",
        "none": "deny file-read* file-write*",
    }
    rules = ["version 1", "allow default", "deny appleevent-send", "deny lsopen", "deny file-write*"]
    rules += ['allow file-write-data (subpath "/dev")', *([] if limits.network else ["deny network*"])]
    rules += [
        f"{operations[access]} (subpath {json.dumps(str(path), ensure_ascii=False)})"
        for path, access in _accesses(limits, scratch)
    ]
    return "\n".join(f"({rule})" for rule in rules)


def _accesses(limits: Limits, scratch: Path) -> list[tuple[Path, _Access]]:
    """Outer folders first, since both sandboxes let a later entry override an earlier one."""
    accesses: dict[Path, _Access] = {path.resolve(): "write" for path in limits.writable}
    hidden = {path.resolve() for rule in limits.hidden for path in rule.existing_paths()}
    for path in (path.resolve() for rule in limits.read_only for path in rule.existing_paths()):
        accesses = {
            inner: "read" if inner.is_relative_to(path) else access for inner, access in accesses.items()
        }
        # Mounting it read-only must not bring it back from under a hidden folder.
        nearest = next((folder for folder in path.parents if folder in hidden or folder in accesses), None)
        if nearest not in hidden:
            accesses[path] = "read"
    accesses |= dict.fromkeys(hidden, "none")
    accesses[scratch.resolve()] = "write"
    return sorted(
        (entry for entry in accesses.items() if entry[0].exists()), key=lambda entry: entry[0].parts
    )
