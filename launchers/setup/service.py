"""Starting the proxy at login: a systemd user unit, a launchd agent or a Windows logon task."""

import getpass
import hashlib
import os
import plistlib
import shutil
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from hctx_core import SERVER_NAME, HctxError, home
from hctx_core.clients.setup import Folder
from hctx_core.config import Config
from hctx_core.proxy.record import is_loopback, url_of
from launchers import daemon
from launchers.running import refuse_while_clients_run
from launchers.setup.programs import run
from launchers.setup.texts import rendered

_START_SECONDS = 60


@dataclass(frozen=True)
class Service:
    kind: str
    files: dict[Path, bytes]
    start: list[list[str]]
    withdraw: list[list[str]]  # these leave a running proxy alone
    clear: list[list[str]] = field(default_factory=list)  # before a start; they may find nothing to do

    def is_installed(self) -> bool:
        return all(path.exists() for path in self.files)

    def is_current(self) -> bool:
        return self.is_installed() and all(path.read_bytes() == text for path, text in self.files.items())


def service_for(platform: str = sys.platform) -> Service:
    name = SERVER_NAME
    if home.home() != Path.home() / ".hypercontext":  # each home has a service of its own
        name += f"-{hashlib.sha256(bytes(home.home())).hexdigest()[:8]}"
    return {"win32": _logon_task, "darwin": _launchd_agent}.get(platform, _systemd_unit)(name)


def _systemd_unit(name: str) -> Service:
    unit = Folder("~/.config", "$XDG_CONFIG_HOME").path() / "systemd" / "user" / f"{name}.service"
    systemctl = ["systemctl", "--user"]
    return Service(
        "systemd user unit",
        {unit: rendered("systemd.service").encode(errors="surrogateescape")},
        start=[[*systemctl, "daemon-reload"], [*systemctl, "enable", "--now", unit.name]],
        withdraw=[[*systemctl, "disable", unit.name]],
    )


def _launchd_agent(name: str) -> Service:
    file = Path.home() / "Library" / "LaunchAgents" / f"{name}.plist"
    agent = {
        "Label": name,
        "ProgramArguments": [sys.executable, "-P", "-m", "hctx_cli", "start", "--foreground"],
        "EnvironmentVariables": {"HYPERCONTEXT_HOME": str(home.home())},
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ProcessType": "Interactive",  # or launchd throttles it
    }
    domain = f"gui/{Path.home().stat().st_uid}"
    return Service(
        "launchd agent",
        {file: plistlib.dumps(agent)},
        start=[["launchctl", "bootstrap", domain, str(file)]],
        withdraw=[],
        clear=[["launchctl", "bootout", f"{domain}/{name}"]],
    )


def _logon_task(name: str) -> Service:
    """`/SC ONLOGON` needs an administrator. A task in XML, for this user only, does not."""
    script, task = home.bin_folder() / "service.pyw", home.state_folder() / "service.xml"
    user = "\\".join(filter(None, [os.environ.get("USERDOMAIN"), getpass.getuser()]))
    windowless = Path(sys.executable).with_name("pythonw.exe")
    named = ["/TN", f"{name} ({getpass.getuser()})"]  # all users share one list of tasks
    return Service(
        "logon task",
        {
            script: rendered("service.pyw").encode(),
            task: rendered("task.xml", user=user, python=windowless, script=script).encode("utf-16"),
        },
        start=[["schtasks", "/Create", *named, "/XML", str(task), "/F"], ["schtasks", "/Run", *named]],
        withdraw=[["schtasks", "/Delete", *named, "/F"]],
    )


def install(config: Config) -> Service:
    """Returns once a proxy answers. If none does, a new service is taken out again."""
    if not is_loopback(config["compression.host"]):
        raise HctxError("compression.host is not loopback, which needs a token that a service cannot keep")
    service = service_for()
    if not shutil.which(manager := service.start[0][0]):
        raise HctxError(f"there is no {manager} here. Have `hctx start` run at login by other means")
    proxy = daemon.find_proxy()
    if proxy and proxy.record.url != url_of(config["compression.host"], config["compression.port"]):
        refuse_while_clients_run("They need the proxy at its old address, so close them first.")
        if proxy.record.port != config["compression.port"]:
            daemon.check_can_listen(config)  # raises now, while base URLs still lead to a proxy
        daemon.stop(proxy, on_waiting=lambda count: None)
    elif service.is_current() and _proxy_answers():
        return service
    if not daemon.find_proxy():
        daemon.prepare(config)
    was_installed = service.is_installed()
    for path, content in service.files.items():
        home.write_private(path, content)
    try:
        _try(service.clear)
        for command in service.start:
            run(command)
        deadline = time.monotonic() + _START_SECONDS
        while not _proxy_answers():
            if time.monotonic() > deadline:
                raise HctxError(f"the proxy did not answer; see {home.log_file()}")
            time.sleep(0.1)
    except HctxError as error:
        if not was_installed:  # base URLs may depend on one that was
            uninstall()
        raise HctxError(f"cannot install the {service.kind}: {error}") from None
    return service


def uninstall() -> bool:
    """Returns whether there was one."""
    service = service_for()
    if not service.is_installed():
        return False
    _try(service.withdraw)  # a failure is harmless once the files are gone
    for path in service.files:
        path.unlink()
    return True


def _proxy_answers() -> bool:
    return bool((proxy := daemon.find_proxy()) and proxy.health())


def _try(commands: list[list[str]]) -> None:
    for command in commands:
        with suppress(HctxError):
            run(command)
