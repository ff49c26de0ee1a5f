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
type Item = Buffer | Json  # one of ours is encoded only at the end, since it may yet get a cache mark

# What reading a request or a reply raises when its format is not one that we know.
NOT_UNDERSTOOD = (ValueError, LookupError, TypeError, AttributeError, RecursionError)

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


def opened(item: Item) -> Any:
    return item if isinstance(item, dict) else load(item)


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
    return b"[%b]" % b",".join(items)


class Body:
    """The fields around a history, and its items. The request may sit inside a wrapper object."""

    def __init__(self, content: bytes, history_key: str, wrappers: tuple[str, ...] = ()) -> None:
        self._history_key, self._wrappers = history_key, wrappers
        known = known_starts.find(content)
        new = self._parse_after(known, content) if known else None
        if new is None:
            known, new = None, self._parse(content)
        self.items = known_starts.remember(content, self.fields.get(history_key, b""), new, known)

    def _parse(self, content: bytes) -> list[Buffer]:
        """Sets the fields, and returns the items."""
        self._outer = self.fields = members(content)
        self._wrapper = next((key for key in self._wrappers if key in self._outer), None)
        if self._wrapper:
            self.fields = members(self._outer[self._wrapper])
        history = self.fields.get(self._history_key, b"[]")
        return elements(history) if bytes(memoryview(history)[:1]) == b"[" else []

    def _parse_after(self, known: known_starts.KnownStart, content: bytes) -> list[Buffer] | None:
        """The items after the known ones, which get one stand-in. None if those are not its history's."""
        view, start, end = memoryview(content), known.starts[0], known.ends[-1]
        try:
            items = self._parse(b"".join([view[:start], _STAND_IN, view[end:]]))
        except ValueError:
            return None
        if not items or bytes(items[0]) != _STAND_IN:
            return None
        size = len(memoryview(self.fields[self._history_key])) - len(_STAND_IN) + end - start
        self.fields[self._history_key] = view[known.opening_bracket : known.opening_bracket + size]
        return items[1:]

    def get(self, key: str) -> Any:
        encoded = self.fields.get(key, self._outer.get(key))
        return None if encoded is None else load(encoded)

    def with_pieces(self, replacements: Mapping[bytes, bytes]) -> Self:
        """A copy with other bytes in the places that may declare tools: that field, and the first item."""
        changed = copy.copy(self)
        if tools := self.fields.get("tools"):
            changed.fields = self.fields | {"tools": replacements.get(bytes(tools), tools)}
        if self.items and (first := replacements.get(bytes(self.items[0]))):
            changed.items = [first, *self.items[1:]]
        return changed

    def rebuilt(self, fields: Mapping[str, Buffer], items: Iterable[Item]) -> bytes:
        encoded = [dump(item) if isinstance(item, dict) else item for item in items]
        inner = join_members({**fields, self._history_key: join_elements(encoded)})
        return join_members({**self._outer, self._wrapper: inner}) if self._wrapper else inner
