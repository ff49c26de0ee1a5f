"""The trust stores of each system, as the commands that add our CA to one and take it out again."""

import os
import shutil
import ssl
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ca.authority import Authority
from hctx_core import HctxError

type Command = list[str]

# Each family with its folder of extra roots, and the command that rebuilds the store from it.
_LINUX_FAMILIES = (
    ("Debian", "/usr/local/share/ca-certificates", ["update-ca-certificates"]),
    ("Fedora", "/etc/pki/ca-trust/source/anchors", ["update-ca-trust", "extract"]),
)
# Chromium, Electron and Firefox keep their own lists on Linux.
_NSS_FOLDERS = (".pki/nssdb", ".local/share/pki/nssdb", ".mozilla/firefox/*")


@dataclass(frozen=True)
class Store:
    name: str
    holds_ca: Callable[[], bool]
    add: list[Command]
    remove: list[Command]


def _succeeds(command: Command) -> bool:
    if not shutil.which(command[0]):
        return False
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def _is_a_windows_root(authority: Authority) -> bool:
    roots: list[tuple[bytes, str, object]] = []
    if sys.platform == "win32":
        roots += ssl.enum_certificates("ROOT")
    return any(root == ssl.PEM_cert_to_DER_cert(authority.certificate) for root, _, _ in roots)


def stores(authority: Authority, platform: str = sys.platform) -> list[Store]:
    certificate, thumbprint = str(authority.certificate_file()), authority.thumbprint
    if platform == "win32":
        certutil = [
            str(Path(os.environ.get("SYSTEMROOT", "C:/Windows"), "System32", "certutil.exe")),
            "-user",
        ]
        return [
            Store(
                "this user's Windows root store",
                holds_ca=partial(_is_a_windows_root, authority),
                add=[[*certutil, "-addstore", "Root", certificate]],
                remove=[[*certutil, "-delstore", "Root", thumbprint]],
            )
        ]
    if platform == "darwin":
        keychain = str(Path.home() / "Library/Keychains/login.keychain-db")
        return [
            Store(
                "the login keychain",
                holds_ca=partial(_succeeds, ["security", "verify-cert", "-c", certificate, "-l", "-L"]),
                add=[["security", "add-trusted-cert", "-r", "trustRoot", "-k", keychain, certificate]],
                remove=[["security", "delete-certificate", "-t", "-Z", thumbprint, keychain]],
            )
        ]
    return [*_system_stores(authority), *_nss_stores(authority)]


def trusting(authority: Authority | None) -> list[Store]:
    return [store for store in stores(authority) if store.holds_ca()] if authority else []


def _system_stores(authority: Authority) -> list[Store]:
    found = []
    for family, anchors, rebuild in _LINUX_FAMILIES:
        if Path(anchors).is_dir():
            sudo = [] if os.access(anchors, os.W_OK) else ["sudo"]
            target = f"{anchors}/hypercontext-{authority.thumbprint[:8].lower()}.crt"
            install = ["install", "-m", "644", str(authority.certificate_file()), target]
            # Debian keeps a link to a removed root unless it starts afresh.
            afresh = [*rebuild, "--fresh"] if family == "Debian" else rebuild
            found.append(
                Store(
                    f"the system store ({family} family)",
                    holds_ca=Path(target).is_file,
                    add=[[*sudo, *install], [*sudo, *rebuild]],
                    remove=[[*sudo, "rm", target], [*sudo, *afresh]],
                )
            )
    return found


def nss_databases() -> list[Path]:
    return [file.parent for folder in _NSS_FOLDERS for file in Path.home().glob(f"{folder}/cert9.db")]


def _nss_stores(authority: Authority) -> list[Store]:
    found = []
    for database in nss_databases() if shutil.which("certutil") else []:
        certutil = ["certutil", "-d", f"sql:{database}", "-n", authority.name]
        found.append(
            Store(
                f"the NSS store in {database}",
                holds_ca=partial(_succeeds, [*certutil, "-L"]),
                add=[[*certutil, "-A", "-t", "C,,", "-i", str(authority.certificate_file())]],
                remove=[[*certutil, "-D"]],
            )
        )
    return found


def run(command: Command) -> None:
    try:
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    except FileNotFoundError:
        raise HctxError(f"{command[0]} is not installed, or not on PATH.") from None
    except subprocess.CalledProcessError as error:
        raise HctxError(f"`{' '.join(command)}` failed with exit code {error.returncode}.") from None
