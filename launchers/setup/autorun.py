"""cmd has no start-up file, so we call our macros from its `AutoRun` value in the registry."""

import sys
from contextlib import suppress
from pathlib import Path

from hctx_core import home

_KEY, _VALUE = r"Software\Microsoft\Command Processor", "AutoRun"


def macros_file() -> Path:
    return home.bin_folder() / "shims.bat"


def changed(written: str, file: Path, is_wanted: bool) -> str:
    """Adds or removes our command. Brackets keep an `if` in ours or the user's from covering the other."""
    ours = f'(if exist "{file}" call "{file}")'
    if is_wanted and ours in written:
        return written
    if is_wanted:
        return f"({written}) & {ours}" if written else ours
    before, found, after = written.partition(f") & {ours}")
    if found and before.startswith("("):
        return before[1:] + after
    return written.replace(f"{ours} & ", "").replace(f" & {ours}", "").replace(ours, "")


def keep_in_step() -> None:
    """Makes `AutoRun` call our macros file if that exists, and stop calling it if not."""
    if sys.platform != "win32":
        return
    import winreg

    written, kind = "", winreg.REG_SZ
    with suppress(FileNotFoundError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, _KEY) as key:
        written, kind = winreg.QueryValueEx(key, _VALUE)
    if (wanted := changed(written, macros_file(), macros_file().exists())) == written:
        return
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, _KEY) as key:
        if wanted:
            winreg.SetValueEx(key, _VALUE, 0, kind, wanted)
        else:
            winreg.DeleteValue(key, _VALUE)
