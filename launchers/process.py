"""Running a client as if the user had typed its name: same terminal, same signals, same exit code."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from hctx_core import HctxError

_SHIM_TARGET = re.compile(r'"%(?:dp0%|~dp0)\\([^"]+)"\s+%\*')
_PASSED_ON = ("SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")
_FROM_THE_KEYBOARD = ("SIGINT", "SIGQUIT", "SIGBREAK")


def command_line(program: str, arguments: Sequence[str]) -> list[str]:
    """Bypasses npm's .cmd wrappers, because cmd.exe would interpret `&` or `%` in a prompt."""
    shim = Path(program)
    if shim.suffix.lower() not in (".cmd", ".bat"):
        return [program, *arguments]
    if found := _SHIM_TARGET.search(shim.read_text(encoding="utf-8", errors="replace")):
        target = shim.parent.joinpath(*found[1].split("\\"))
        node = shutil.which("node", path=os.pathsep.join([str(shim.parent), *os.get_exec_path()])) or "node"
        return [*([] if target.suffix == ".exe" else [node]), str(target), *arguments]
    if any(re.search(r'[&|<>^%!"\n]', argument) for argument in arguments):
        raise HctxError(
            f"{program} is a batch file, and cmd.exe would run part of these arguments as commands."
        )
    return [program, *arguments]


def run_client(command: Sequence[str], environment: Mapping[str, str]) -> int:
    try:
        child = subprocess.Popen(command, env=environment, close_fds=sys.platform == "win32")
    except OSError as error:
        cause = error.strerror
        if isinstance(error, FileNotFoundError) and Path(command[0]).is_file():
            cause = "its interpreter was not found. Check its first line, which must not end in CRLF"
        raise HctxError(f"Cannot run {command[0]}: {cause}") from None

    def pass_on(number: int, _: object) -> None:
        # The terminal has sent Ctrl+C to the client too, and many clients quit on a second one.
        if signal.Signals(number).name in _PASSED_ON or not _in_the_foreground():
            child.send_signal(number)

    numbers = [getattr(signal, name) for name in (*_PASSED_ON, *_FROM_THE_KEYBOARD) if hasattr(signal, name)]
    before = {number: signal.signal(number, pass_on) for number in numbers}
    code = child.wait()
    for number, handler in before.items():
        signal.signal(number, handler)
    if code >= 2**31:  # Windows' codes have 32 bits, which Python's exit takes only as a signed number
        return code - 2**32
    return code if code >= 0 else 128 - code


def _in_the_foreground() -> bool:
    if sys.platform == "win32":
        return True
    with suppress(OSError), Path("/dev/tty").open("rb") as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
