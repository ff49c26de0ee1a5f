"""Runs pytest in Wine with a console and Windows pipes: PowerShell and Node need those."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path

PROGRAMS = Path(sys.prefix).parent
# What differs on Windows. The rest of the suite would only take longer there.
TESTS = (
    "tests/windows tests/hctx_core/hooks tests/hctx_core/index/test_database.py "
    "tests/hctx_mcp/test_opening.py tests/hctx_hooks/test_delegation.py "
    "tests/launchers/test_daemon.py tests/hctx_cli/test_main.py"
)
OPTIONS = ["-o", f"testpaths={TESTS}", "--basetemp", r"C:\用户 目录", "--tb=short", "--color=no"]

# Wine's mount manager is off, since every stat would wait for it. It would also have listed the drive.
ctypes.windll.kernel32.DefineDosDeviceW(1, "C:", r"\Device\HarddiskVolume1")
# Wine's desktop process would keep the pipes of whichever program needs it first.
ctypes.windll.user32.GetDesktopWindow()
os.environ["HCTX_TEST_WINE"] = "1"
# Wine 8 lacks the socket option for keep-alive, and Node then fails to connect.
os.environ["NODE_OPTIONS"] = (
    "--import=data:text/javascript,process.binding('tcp_wrap').TCP.prototype.setKeepAlive=()=>0"
)
# Wine's own powershell.exe is a stub that does nothing, so PowerShell 7 is the only one on PATH.
folders = [folder for folder in os.get_exec_path() if "powershell" not in folder.lower()]
os.environ["PATH"] = os.pathsep.join([str(PROGRAMS / "runtime/powershell"), *folders, str(PROGRAMS / "npm")])
with subprocess.Popen(
    [sys.executable, "-m", "pytest", *OPTIONS, *sys.argv[1:]],
    stdin=subprocess.DEVNULL,
    stdout=subprocess.PIPE,
    stderr=subprocess.STDOUT,
    creationflags=subprocess.CREATE_NO_WINDOW,
) as pytest:
    for line in pytest.stdout:
        os.write(1, line.decode("cp936", "replace").replace("\r\n", "\n").encode())
sys.exit(pytest.returncode)
