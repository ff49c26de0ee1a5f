"""`hctx ca trust` with Wine's root store. On real Windows that would be the user's own, so it is skipped.

Wine's certutil does nothing and reports success. So the test itself makes the change that certutil would.
"""

import ctypes
import os
import ssl
from contextlib import contextmanager
from ctypes import c_void_p

import pytest

from ca import authority

pytestmark = pytest.mark.skipif("HCTX_TEST_WINE" not in os.environ, reason="needs scripts/test --windows")

# From wincrypt.h.
X509_ENCODING, ADD_NEW, COMMIT, SYSTEM_STORE, CURRENT_USER = 1, 1, 3, 10, 1 << 16


@contextmanager
def in_the_users_root_store(certificate):
    crypt32, der, added = ctypes.windll.crypt32, ssl.PEM_cert_to_DER_cert(certificate), c_void_p()
    crypt32.CertOpenStore.restype = c_void_p
    store = c_void_p(crypt32.CertOpenStore(c_void_p(SYSTEM_STORE), 0, None, CURRENT_USER, "Root"))
    assert crypt32.CertAddEncodedCertificateToStore(
        store, X509_ENCODING, der, len(der), ADD_NEW, ctypes.byref(added)
    )
    crypt32.CertControlStore(store, 0, COMMIT, None)
    try:
        yield
    finally:
        crypt32.CertDeleteCertificateFromStore(added)
        crypt32.CertControlStore(store, 0, COMMIT, None)
        crypt32.CertCloseStore(store, 0)


def test_trust_and_untrust_run_certutil_and_report_what_the_store_holds(hctx):
    ours = authority.ensure()
    trusting = hctx("ca", "trust", input="y\n")
    assert f'certutil.exe -user -addstore Root "{ours.certificate_file()}"' in trusting.stdout
    assert (trusting.returncode, "the CA is not in this user's" in trusting.stderr) == (1, True)
    with in_the_users_root_store(ours.certificate):
        assert hctx("ca", "trust").stdout.startswith("The CA is trusted.")
        untrusting = hctx("ca", "untrust", "--yes")
        assert f"certutil.exe -user -delstore Root {ours.thumbprint}" in untrusting.stdout
        assert (untrusting.returncode, "the CA is still in this user's" in untrusting.stderr) == (1, True)
    assert "Trusted by:  no store" in hctx("ca", "status").stdout
