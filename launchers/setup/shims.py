"""Making a client's own name go through `hctx launch`, in each shell that the user has.

A shim is a function of the shell, not a file on PATH. So scripts and other programs still get the client
itself, its updater is not misled, and a function of the user's own with that name stands.
"""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from hctx_core import SERVER_NAME, HctxError, home
from hctx_core.clients import Client
from hctx_core.editing.document import content_of
from launchers.setup.autorun import macros_file
from launchers.setup.changes import Block
from launchers.setup.programs import run
from launchers.setup.texts import rendered

# Escaped, since the console's code page may lack the letters of the user's name.
_ASK_POWERSHELL = "[Uri]::EscapeDataString($PROFILE.CurrentUserAllHosts); [string](Get-ExecutionPolicy)"
_RUNS_NO_PROFILE = ("Restricted", "AllSigned")
_LOADS_BASHRC = re.compile(rb"(?m)^[^#\n]*(?<![^\s;&])(?:source|\.)\s[^#\n]*/\.bashrc(?![\w.-])")


def has_shim(client: Client) -> bool:
    """A client whose base URLs setup can point at the proxy needs no launch, and so no shim."""
    return bool(client.recipe and not client.setup.base_urls)


def shims(client: Client) -> Iterator[tuple[Path, Block]]:
    if not (client.recipe and has_shim(client)):
        return
    script = str(home.bin_folder() / f"{client.id}.sh")
    for path, language in _start_up_files():
        text = rendered(f"shim.{language}", client=client.id, programs=client.recipe.programs, script=script)
        comment = "@rem" if language == "bat" else "#"
        yield path, Block(text, marker=f"{comment} {SERVER_NAME}, {client.id}: {{}}")


def _start_up_files() -> Iterator[tuple[Path, str]]:
    """The files of the user's shell and of any other that seems to be in use, each with its language."""
    login = Path(os.environ.get("SHELL", "")).stem
    bashrc = Path.home() / ".bashrc"
    zshrc = Path(os.environ.get("ZDOTDIR") or Path.home(), ".zshrc")
    fish = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "fish")
    if login == "bash" or bashrc.exists() or (Path.home() / ".bash_profile").exists():
        yield bashrc, "sh"
        if _needs_own_shim(login_file := _bash_login_file()):
            yield login_file, "profile"
    if login == "zsh" or zshrc.exists():
        yield zshrc, "sh"
    if login == "fish" or fish.exists():
        yield fish / "conf.d" / f"{SERVER_NAME}.fish", "fish"
    for program in filter(None, map(shutil.which, ("pwsh", "powershell"))):
        profile = _powershell_profile(program, Path.home())
        if profile and (sys.platform == "win32" or login == "pwsh" or profile.parent.exists()):
            yield profile, "ps1"
    if sys.platform == "win32":
        yield macros_file(), "bat"


def _bash_login_file() -> Path:
    """A login shell (ssh, tmux, terminals on macOS) reads the first of these that exists, not .bashrc."""
    files = [Path.home() / name for name in (".bash_profile", ".bash_login", ".profile")]
    # A new .bash_profile would hide a .profile that is made later.
    return next((file for file in files if file.exists()), files[-1])


def _needs_own_shim(login_file: Path) -> bool:
    """Most login files load .bashrc. One that already has a shim keeps it, so that setup can update it."""
    text = content_of(login_file) or b""
    return f"# {SERVER_NAME}, ".encode() in text or not _LOADS_BASHRC.search(text)


@cache
def _powershell_profile(program: str, _user: Path) -> Path | None:
    """Asks PowerShell, since the Documents folder may have been moved.

    None if the execution policy forbids profiles: writing one would then cause an error at each start.
    """
    with suppress(HctxError, ValueError):
        path, policy = run([program, "-NoProfile", "-NonInteractive", "-Command", _ASK_POWERSHELL]).split()
        return None if policy in _RUNS_NO_PROFILE else Path(unquote(path))
    return None
