"""The local certificate authority. It can vouch only for model hosts, and only `rotate` replaces it."""

import hashlib
import json
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from hctx_core import HctxError, home
from hctx_core.clients import CLIENTS
from hctx_core.clients.hosts import MODEL_HOSTS, SHARED_HOSTS, is_domain, is_within


def folder() -> Path:
    return home.home() / "ca"


def key_file() -> Path:
    """The key and the certificate, under the name that mitmproxy looks for."""
    return folder() / "mitmproxy-ca.pem"


class Authority(NamedTuple):
    name: str
    domains: list[str]
    expires: float
    thumbprint: str  # what Windows and macOS find a certificate by
    certificate: str

    @property
    def pem(self) -> bytes:
        return self.certificate.encode()

    @property
    def expired(self) -> bool:
        return self.expires < time.time()

    def covers(self, host: str) -> bool:
        return not self.expired and is_within(host, self.domains)

    def certificate_file(self) -> Path:
        """The certificate without its key, for whoever is to trust it."""
        path = folder() / "hypercontext-ca.crt"
        if not path.is_file() or path.read_bytes() != self.pem:
            home.write_private(path, self.pem)
        return path


def load() -> Authority | None:
    """Its description is cached by the file's hash, so that a launch need not import `cryptography`."""
    try:
        content = key_file().read_bytes()
    except FileNotFoundError:
        return None
    note, checksum = folder() / "description.json", hashlib.sha256(content).hexdigest()
    with suppress(OSError, ValueError, LookupError, TypeError):
        return Authority(**json.loads(note.read_bytes())[checksum])
    from ca.certificates import describe

    try:
        description = describe(content)
    except ValueError:
        raise HctxError(f"{key_file()} is damaged. `hctx ca rotate` makes a new CA.") from None
    with suppress(OSError):  # a full disk only costs time
        home.write_private(note, json.dumps({checksum: description}).encode())
    return Authority(**description)


def ensure(own_hosts: Iterable[str] = ()) -> Authority:
    """The CA, made now if there is none."""
    with FileLock(home.private_folder(folder()) / "lock", mode=0o600):
        return load() or rotate(own_hosts)


def rotate(own_hosts: Iterable[str] = ()) -> Authority:
    from ca.certificates import describe, new_key_and_certificate

    known = [*MODEL_HOSTS, *SHARED_HOSTS, *(host for client in CLIENTS for host in client.all_hosts)]
    content = new_key_and_certificate(sorted({*known, *filter(is_domain, own_hosts)}))
    home.write_private(key_file(), content)
    authority = Authority(**describe(content))
    authority.certificate_file()
    return authority
