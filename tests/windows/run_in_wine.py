"""Runs pytest in Wine with a console and Windows pipes: PowerShell and Node need those."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path

PROGRAMS = Path(sys.prefix).parent
# What differs on Windows. The rest of the suite would only take longer there.
TESTS = [
    "tests/windows",
    "tests/hctx_cli/test_main.py",
    "tests/hctx_core/hooks",
    "tests/hctx_core/index/test_database.py",
    "tests/hctx_hooks/test_delegation.py",
    "tests/hctx_hooks/test_routing.py::test_a_big_output_is_stored_and_replaced_in_the_tools_own_shape",
    "tests/hctx_hooks/test_routing.py::test_nothing_is_shrunk_unless_this_clients_server_is_running",
    "tests/hctx_mcp/test_opening.py",
    "tests/launchers/test_daemon.py",
]
OPTIONS = ["--basetemp", r"C:\用户 目录", "--tb=short", "--color=no", "-rsfE"]
# A test that hangs ends the run, with a traceback.
OPTIONS += ["-o", "faulthandler_timeout=700", "-o", "faulthandler_exit_on_timeout=true"]

assert ctypes.windll.kernel32.GetACP() == ctypes.windll.kernel32.GetOEMCP() == 936, (
    "the locale was not loaded"
)
# Wine's mount manager is off, because it slows every stat. So we define drive C: as it would have.
ctypes.windll.kernel32.DefineDosDeviceW(1, "C:", r"\Device\HarddiskVolume1")
# Start Wine's desktop process now. Started by a test's program, it would keep that one's pipes open.
ctypes.windll.user32.GetDesktopWindow()
os.environ["HCTX_TEST_WINE"] = "1"
# Wine 8 lacks the socket option for keep-alive, and Node then fails to connect.
os.environ["NODE_OPTIONS"] = (
    "--import=data:text/javascript,process.binding('tcp_wrap').TCP.prototype.setKeepAlive=()=>0"
)
# Wine's own powershell.exe is a stub that does nothing, so PowerShell 7 is the only one on PATH.
folders = [folder for folder in os.get_exec_path() if "powershell" not in folder.lower()]
os.environ["PATH"] = os.pathsep.join([str(PROGRAMS / "runtime/powershell"), *folders, str(PROGRAMS / "npm")])
arguments = sys.argv[1:]
if not any(argument.startswith("tests") for argument in arguments):
    arguments += TESTS
with subprocess.Popen(
    [sys.executable, "-m", "pytest", *OPTIONS, *arguments],
    stdin=subprocess.DEVNULL,
    stdout=subprocess.PIPE,
    stderr=subprocess.STDOUT,
    creationflags=subprocess.CREATE_NO_WINDOW,
) as pytest:
    for line in pytest.stdout:
        os.write(1, line.decode("cp936", "replace").replace("\r\n", "\n").encode())
sys.exit(pytest.returncode)
