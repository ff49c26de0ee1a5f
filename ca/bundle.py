"""Files of trusted roots: those that the user already had, with or without our CA."""

import hashlib
import re
import ssl
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import certifi

from ca.authority import Authority, folder
from hctx_core import home

# Where Node, OpenSSL, Go, Python, curl and Codex look for more roots.
ROOT_VARIABLES = (
    "NODE_EXTRA_CA_CERTS",
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "CODEX_CA_CERTIFICATE",
)
_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----([A-Za-z0-9+/=\s]+)-----END CERTIFICATE-----")
_MAC_ROOTS = ["/usr/bin/security", "find-certificate", "-a", "-p", "/Library/Keychains/System.keychain"]


def upstream_roots(environment: Mapping[str, str], authority: Authority | None) -> Path:
    """What providers' certificates are checked against. Our own CA never vouches for a provider."""
    theirs = {certificate for content in set(_sources(environment)) for certificate in _certificates(content)}
    return _store(theirs - _certificates(authority.pem if authority else b""))


def client_bundle(roots: Path, authority: Authority) -> Path:
    """The roots that a client is given: those of `upstream_roots`, and our CA."""
    return _store(_certificates(roots.read_bytes() + authority.pem))


def _sources(environment: Mapping[str, str]) -> Iterator[bytes]:
    if sys.platform == "win32":
        for root in ssl.create_default_context().get_ca_certs(binary_form=True):
            yield ssl.DER_cert_to_PEM_cert(root).encode()
    if sys.platform == "darwin":
        yield subprocess.run(_MAC_ROOTS, capture_output=True, check=False).stdout
    names = {ssl.get_default_verify_paths().cafile, certifi.where(), *map(environment.get, ROOT_VARIABLES)}
    files = [Path(name) for name in names if name]
    if roots_folder := environment.get("SSL_CERT_DIR"):
        files += Path(roots_folder).glob("*")
    for file in files:
        with suppress(OSError):  # clients also carry on without a file that is not there
            yield file.expanduser().read_bytes()


def _certificates(content: bytes) -> set[bytes]:
    """Without NUL bytes, a file that PowerShell saved as UTF-16 reads like any other."""
    return {b"".join(body.split()) for body in _CERTIFICATE.findall(content.replace(b"\0", b""))}


def _store(certificates: set[bytes]) -> Path:
    """Named by its content, so that it never changes under a running client."""
    name = hashlib.sha256(b"".join(sorted(certificates))).hexdigest()[:16]
    path = folder() / "bundles" / f"{name}.pem"
    if not path.exists():
        home.write_private(path, "".join(_well_formed(sorted(certificates))).encode())
    return path


def _well_formed(certificates: list[bytes]) -> Iterator[str]:
    """One broken entry would make OpenSSL refuse the whole file."""
    for body in certificates:
        with suppress(ValueError, ssl.SSLError):
            der = ssl.PEM_cert_to_DER_cert(f"{ssl.PEM_HEADER}\n{body.decode()}\n{ssl.PEM_FOOTER}")
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=der)
            yield ssl.DER_cert_to_PEM_cert(der)
