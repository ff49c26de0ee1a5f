"""Spares each request two precautions that mitmproxy takes against the mistakes of users' scripts."""

from copy import deepcopy
from typing import Any

from mitmproxy import http, optmanager


def install() -> None:
    http.MessageData.__post_init__ = lambda self: None  # type: ignore[method-assign]  # it only checks types
    optmanager._Option.current = _current  # type: ignore[assignment]


def _current(option: optmanager._Option) -> Any:
    """mitmproxy copies an option's value whenever it is read, even one that cannot be changed."""
    value = option._default if option.value is optmanager.unset else option.value
    return value if value is None or isinstance(value, (int, str)) else deepcopy(value)
