"""Making the CA's key and certificate, and reading them. The one file here that needs `cryptography`."""

import os
from datetime import UTC, datetime, timedelta
from ipaddress import ip_network
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

LIFETIME = timedelta(days=3650)
_PEM = serialization.Encoding.PEM


def new_key_and_certificate(domains: list[str]) -> bytes:
    key = ec.generate_private_key(ec.SECP256R1())
    secret = key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return secret + _certify(key, domains).public_bytes(_PEM)


def describe(key_and_certificate: bytes) -> dict[str, Any]:
    """The fields of an `Authority`. Raises ValueError if either part is damaged."""
    serialization.load_pem_private_key(key_and_certificate, password=None)
    certificate = x509.load_pem_x509_certificate(key_and_certificate)
    constraints = certificate.extensions.get_extension_for_class(x509.NameConstraints).value
    return {
        "name": certificate.subject.get_attributes_for_oid(NameOID.COMMON_NAME)[0].value,
        "domains": [name.value for name in constraints.permitted_subtrees or []],
        "expires": certificate.not_valid_after_utc.timestamp(),
        "thumbprint": certificate.fingerprint(hashes.SHA1()).hex().upper(),
        "certificate": certificate.public_bytes(_PEM).decode(),
    }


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
