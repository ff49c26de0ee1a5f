"""The local certificate authority. It can vouch only for model hosts, and only `rotate` replaces it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from ipaddress import ip_network
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID
from filelock import FileLock

from hctx_core import HctxError, home
from hctx_core.clients import CLIENTS
from hctx_core.clients.hosts import MODEL_HOSTS, SHARED_HOSTS, is_domain, is_within

LIFETIME = timedelta(days=3650)
_PEM = serialization.Encoding.PEM


def folder() -> Path:
    return home.home() / "ca"


def key_file() -> Path:
    """The key and the certificate, under the name that mitmproxy looks for."""
    return folder() / "mitmproxy-ca.pem"


@dataclass(frozen=True)
class Authority:
    certificate: x509.Certificate

    @cached_property
    def domains(self) -> list[str]:
        constraints = self.certificate.extensions.get_extension_for_class(x509.NameConstraints).value
        return [name.value for name in constraints.permitted_subtrees or []]

    @property
    def name(self) -> str:
        return str(self.certificate.subject.get_attributes_for_oid(NameOID.COMMON_NAME)[0].value)

    @property
    def pem(self) -> bytes:
        return self.certificate.public_bytes(_PEM)

    @property
    def thumbprint(self) -> str:
        """What Windows and macOS find a certificate by."""
        return self.certificate.fingerprint(hashes.SHA1()).hex().upper()

    @property
    def expired(self) -> bool:
        return self.certificate.not_valid_after_utc < datetime.now(UTC)

    def covers(self, host: str) -> bool:
        return not self.expired and is_within(host, self.domains)

    def certificate_file(self) -> Path:
        """The certificate without its key, for whoever is to trust it."""
        path = folder() / "hypercontext-ca.crt"
        if not path.is_file() or path.read_bytes() != self.pem:
            home.write_private(path, self.pem)
        return path


def load() -> Authority | None:
    try:
        content = key_file().read_bytes()
        serialization.load_pem_private_key(content, password=None)
        return Authority(x509.load_pem_x509_certificate(content))
    except FileNotFoundError:
        return None
    except ValueError:
        raise HctxError(f"{key_file()} is damaged. `hctx ca rotate` makes a new CA.") from None


def ensure(own_hosts: Iterable[str] = ()) -> Authority:
    """The CA, made now if there is none."""
    with FileLock(home.private_folder(folder()) / "lock", mode=0o600):
        return load() or rotate(own_hosts)


def rotate(own_hosts: Iterable[str] = ()) -> Authority:
    known = [*MODEL_HOSTS, *SHARED_HOSTS, *(host for client in CLIENTS for host in client.all_hosts)]
    key = ec.generate_private_key(ec.SECP256R1())
    authority = Authority(_certify(key, sorted({*known, *filter(is_domain, own_hosts)})))
    secret = key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    home.write_private(key_file(), secret + authority.pem)
    authority.certificate_file()
    return authority


def _certify(key: ec.EllipticCurvePrivateKey, domains: list[str]) -> x509.Certificate:
    # Each CA has its own name, so that a store never mistakes an old one for it.
    name = x509.Name(
        [x509.NameAttribute(NameOID.COMMON_NAME, f"HyperContext local CA {os.urandom(4).hex()}")]
    )
    # Permitting some DNS names says nothing about addresses, so those are excluded outright.
    constraints = x509.NameConstraints(
        permitted_subtrees=[x509.DNSName(domain) for domain in domains],
        excluded_subtrees=[x509.IPAddress(ip_network(everything)) for everything in ("0.0.0.0/0", "::/0")],
    )
    usage = x509.KeyUsage(
        digital_signature=False,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        key_cert_sign=True,
        crl_sign=True,
        encipher_only=False,
        decipher_only=False,
    )
    now = datetime.now(UTC)
    return (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=2))
        .not_valid_after(now + LIFETIME)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(constraints, critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .sign(key, hashes.SHA256())
    )
