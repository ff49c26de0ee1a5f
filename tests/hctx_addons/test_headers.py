from mitmproxy import http

from hctx_addons.headers import QuickHeaders

FIELDS = [(b"Accept", b"a"), (b"X-Empty", b""), (b"ACCEPT", b"b"), (b"X-Name", b"caf\xc3\xa9 \xff")]
NAMES = ["accept", "Accept", b"accept", "x-empty", "x-name", "x-new"]


def test_they_answer_as_mitmproxys_do_after_every_change():
    changes = [
        lambda headers: None,
        lambda headers: headers.add("X-New", "1"),
        lambda headers: headers.update({"accept": "c"}),
        lambda headers: headers.pop("x-empty"),
        lambda headers: setattr(headers, "fields", tuple(FIELDS)),
    ]
    quick, usual = QuickHeaders(FIELDS), http.Headers(FIELDS)
    for change in changes:
        change(quick)
        change(usual)
        for name in NAMES:
            assert (name in quick, quick.get(name, "none")) == (name in usual, usual.get(name, "none"))
