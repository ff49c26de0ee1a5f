"""Replies that the proxy makes itself."""

import json
from typing import Any

from mitmproxy import http


def json_reply(status: int, content: Any) -> http.Response:
    return http.Response.make(status, json.dumps(content), {"content-type": "application/json"})


def refusal(status: int, message: str) -> http.Response:
    """In a shape that the clients of every provider show to their user."""
    return json_reply(
        status, {"type": "error", "error": {"type": "hypercontext", "message": f"HyperContext: {message}"}}
    )
