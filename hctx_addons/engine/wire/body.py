"""A JSON request body, parsed no further than needed. What we do not change goes on byte for byte."""

import copy
import json
import math
import os
from collections.abc import Buffer, Iterable, Mapping
from typing import Any, Self

import msgspec

from hctx_addons.engine.wire import known_starts

type Json = dict[str, Any]

_OBJECT = msgspec.json.Decoder(dict[str, msgspec.Raw])
_ARRAY = msgspec.json.Decoder(list[msgspec.Raw])
_STAND_IN = b'"%b"' % os.urandom(16).hex().encode()  # for the items that need no parsing


class _NotFinite(float):
    """msgspec would write a float that is infinite or NaN as null. It refuses this type."""


def _number(text: str) -> float:
    return float(text) if math.isfinite(float(text)) else _NotFinite(text)


def load(encoded: Buffer) -> Any:
    try:
        return msgspec.json.decode(encoded)
    except msgspec.DecodeError:  # it refuses lone surrogates, which clients do send
        return json.loads(bytes(encoded), parse_float=_number, parse_constant=_number)


def dump(value: Any) -> bytes:
    """Raises ValueError for a number that JSON cannot hold."""
    try:
        return msgspec.json.encode(value)
    except (UnicodeEncodeError, TypeError):
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
        return text.encode(errors="backslashreplace")  # spells a lone surrogate just as JSON does


def members(encoded: Buffer) -> dict[str, Buffer]:
    """Raises ValueError unless it is a JSON object."""
    found = _cut(encoded, _OBJECT)
    if not "".join(found).isascii():  # no API has such a field, and `_cut` may have changed its name
        raise ValueError("a field's name is not ASCII")
    return dict(found)


def elements(encoded: Buffer) -> list[Buffer]:
    """Raises ValueError unless it is a JSON array."""
    return list(_cut(encoded, _ARRAY))


def _cut[Pieces](encoded: Buffer, decoder: msgspec.json.Decoder[Pieces]) -> Pieces:
    """msgspec refuses lone surrogates, so a copy is cut with other characters in their place.

    The pieces are views of that copy, and show the original bytes again once those are copied back.
    """
    try:
        return decoder.decode(encoded)
    except msgspec.DecodeError:
        disguised = bytearray(encoded).replace(rb"\ud", rb"\ue").replace(rb"\uD", rb"\ue")
    pieces = decoder.decode(disguised)
    memoryview(disguised)[:] = encoded
    return pieces


def join_members(fields: Mapping[str, Buffer]) -> bytes:
    pieces: list[Buffer] = [
        piece for key, value in fields.items() for piece in (b",", dump(key), b":", value)
    ]
    return b"".join([b"{", *pieces[1:], b"}"])


def join_elements(items: Iterable[Buffer]) -> bytes:
    return b"[" + b",".join(items) + b"]"


class Body:
    """The fields around a history, and its items. The request may sit inside a wrapper object."""

    def __init__(self, content: bytes, history_key: str, wrappers: tuple[str, ...] = ()) -> None:
        self._history_key, self._wrappers = history_key, wrappers
        known = known_starts.find(content)
        if not (known and self._parse_after(known, content)):
            known = None
            self._parse(content)
        known_starts.remember(content, self.fields.get(history_key, b""), self.items, known)

    def _parse(self, content: bytes) -> None:
        self._outer = self.fields = members(content)
        self._wrapper = next((key for key in self._wrappers if key in self._outer), None)
        if self._wrapper:
            self.fields = members(self._outer[self._wrapper])
        history = self.fields.get(self._history_key, b"[]")
        self.items = elements(history) if bytes(memoryview(history)[:1]) == b"[" else []

    def _parse_after(self, known: known_starts.KnownStart, content: bytes) -> bool:
        """Parses it with one stand-in for the known items. False if they turn out not to be its history."""
        view, start, end = memoryview(content), known.starts[0], known.ends[-1]
        try:
            self._parse(b"".join([view[:start], _STAND_IN, view[end:]]))
        except ValueError:
            return False
        if not self.items or bytes(self.items[0]) != _STAND_IN:
            return False
        self.items[:1] = known.items_in(content)
        size = len(memoryview(self.fields[self._history_key])) - len(_STAND_IN) + end - start
        self.fields[self._history_key] = view[known.opening_bracket : known.opening_bracket + size]
        return True

    def get(self, key: str) -> Any:
        encoded = self.fields.get(key, self._outer.get(key))
        return None if encoded is None else load(encoded)

    def with_pieces(self, replacements: Mapping[bytes, bytes]) -> Self:
        """A copy with other bytes in the places that may declare tools: that field, and the first item."""
        changed = copy.copy(self)
        if tools := self.fields.get("tools"):
            changed.fields = self.fields | {"tools": replacements.get(bytes(tools), tools)}
        changed.items = [replacements.get(bytes(item), item) for item in self.items[:1]] + self.items[1:]
        return changed

    def rebuilt(self, fields: Mapping[str, Buffer], items: Iterable[Buffer]) -> bytes:
        inner = join_members({**fields, self._history_key: join_elements(items)})
        return join_members({**self._outer, self._wrapper: inner}) if self._wrapper else inner
