"""Headers that are quick to look up."""

from typing import Any

from mitmproxy import http


class QuickHeaders(http.Headers):
    """A request is asked for some forty headers, and mitmproxy's class goes through all of them each time."""

    _indexed: tuple[tuple[bytes, bytes], ...] | None = None
    _values: dict[str, str]  # by the name in lower case

    def get(self, name: Any, default: Any = None) -> Any:
        if not isinstance(name, str):
            return super().get(name, default)
        if self._indexed is not self.fields:  # every change replaces that tuple
            self._indexed, self._values = self.fields, {}
            for encoded_name, encoded_value in self.fields:
                key, value = _text(encoded_name.lower()), _text(encoded_value)
                self._values[key] = f"{self._values[key]}, {value}" if key in self._values else value
        return self._values.get(name.lower(), default)

    def __contains__(self, name: Any) -> bool:
        return self.get(name) is not None


def _text(encoded: bytes) -> str:
    return encoded.decode("utf-8", "surrogateescape")
