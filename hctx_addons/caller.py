"""Who sent a request, from its headers."""

import re

from mitmproxy import http

from hctx_addons.rewrite.request import Caller

SIGNED = "the request is signed over its body"

_SIGNATURE_HEADER = re.compile(
    r"content-md5|(?:content-|repr-)?digest|x-amz-content-sha256|cosy-key|(?:.*-)?sign(?:ature)?"
)
_SIGNATURE_SCHEME = re.compile(r"(?i)\S*(?:hmac|signature)|bearer cosy\.")
_SESSION_HEADERS = (
    "x-claude-code-session-id",
    "session-id",
    "session_id",
    "x-session-id",
    "x-conversation-id",
)
_PLAIN = re.compile(r"[\w.:-]{0,80}", re.ASCII)


def caller_of(flow: http.HTTPFlow) -> Caller:
    headers = flow.request.headers
    authorization = headers.get("authorization", "")
    signed = _SIGNATURE_SCHEME.match(authorization) or any(
        _SIGNATURE_HEADER.fullmatch(name.lower()) for name in headers
    )
    return Caller(
        client=_plain(headers.get("user-agent", "")),
        session=_plain(next(filter(None, map(headers.get, _SESSION_HEADERS)), "")),
        untouched=SIGNED if signed else "",
        compacting=headers.get("x-claude-code-request-class") == "compaction"
        or '"compaction"' in headers.get("x-codex-turn-metadata", ""),
        subscription=authorization.startswith("Bearer sk-ant-oat") or "chatgpt-account-id" in headers,
        anthropic_key="x-api-key" in headers,
        window=1_000_000 if "context-1m" in headers.get("anthropic-beta", "") else None,
    )


def _plain(text: str) -> str:
    found = _PLAIN.match(text)
    return found[0] if found else ""
