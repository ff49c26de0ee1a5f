"""Rare names: identifiers and file names that a model cannot guess, and often needs again."""

import builtins
import math
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from xxhash import xxh3_128_digest

from hctx_addons.fold.exchange import Exchange
from hctx_core.digest import lines_of
from hctx_core.digest.source_code import definitions
from hctx_core.text import to_bytes

_WORD = re.compile(r"[A-Za-z_][\w-]{3,}(?:\.[a-z]{1,5}\b(?!\())?", re.ASCII)
_COMPOUND = re.compile(r"[a-z0-9][A-Z]|[A-Za-z0-9]_[A-Za-z0-9]|[A-Z]{2}[a-z]{2}|[a-z]{3}\d")
_FILE = re.compile(
    r".+\.(?:[cm]?[jt]sx?|py|go|rs|java|kt|rb|php|[ch](?:pp)?|cs|swift|vue|s?css|html|mdx?|jsonl?|ya?ml|toml|sh|sql"
    r"|txt|log|lock|mod|xml)"
)
_RANDOM = re.compile(r"(?:\d[A-Za-z]+){3}|\d{5}")
_WELL_KNOWN = {
    *dir(builtins),
    *(
        "toString",
        "toLowerCase",
        "toUpperCase",
        "toISOString",
        "startsWith",
        "endsWith",
        "parseInt",
        "parseFloat",
    ),
    *(
        "setTimeout",
        "clearTimeout",
        "className",
        "useState",
        "useEffect",
        "isinstance",
        "findIndex",
        "lastIndexOf",
    ),
    *("encodeURIComponent", "decodeURIComponent", "localeCompare", "addEventListener", "node_modules"),
}
_REMEMBERED = 12_000  # texts
_SCANNED = 200_000  # characters of one text


class Outline(NamedTuple):
    defines: list[str]
    mentions: list[str]


def _remembered(scan: Callable[[str], Iterable[str]]) -> Callable[[str], tuple[str, ...]]:
    """A chapter scans again what its episodes scanned. The key is a hash, so that no text is kept alive."""
    known: dict[bytes, tuple[str, ...]] = {}

    def remembering(text: str) -> tuple[str, ...]:
        text = text[:_SCANNED]
        if (names := known.get(key := xxh3_128_digest(to_bytes(text)))) is None:
            if len(known) >= _REMEMBERED:
                known.clear()
            names = known[key] = tuple(map(sys.intern, scan(text)))
        return names

    return remembering


@_remembered
def _defined_in(code: str) -> Iterable[str]:
    return (name for _, name in definitions(lines_of(code)))


@_remembered
def names_in(text: str) -> Iterable[str]:
    """In order of appearance."""
    found: dict[str, None] = {}
    for word in dict.fromkeys(_WORD.findall(text)):
        if "." in word and _FILE.fullmatch(word):
            found[word] = None
        elif not word.islower() or "_" in word:
            for name in word.partition(".")[0].split("-"):
                if (
                    8 <= len(name) <= 60
                    and _COMPOUND.search(name)
                    and not (_RANDOM.search(name) or name in _WELL_KNOWN)
                ):
                    found[name] = None
    return found


def outlines(exchanges: Iterable[Exchange], in_view: set[str], budget: int) -> dict[int, Outline]:
    """The names most worth `budget` characters, each under the exchange (by `id`) that it came from."""
    mentions: Counter[str] = Counter()
    used: set[str] = set()
    defined: dict[str, Exchange] = {}
    first_seen: dict[str, Exchange] = {}
    for exchange in exchanges:
        written = "\n".join(edit.new for edit in exchange.edits)
        own = names_in(f"{exchange.subject}\n{written}")
        used.update(own)
        names = [name for name in dict.fromkeys(own + names_in(exchange.body)) if name not in in_view]
        mentions.update(names)
        for name in names:
            first_seen.setdefault(name, exchange)
        if names and (code := written or (exchange.body if exchange.read else "")):
            defined |= dict.fromkeys(_defined_in(code), exchange)

    def worth(name: str) -> float:
        evidence = math.log2(1 + mentions[name]) + (name in used) + (name in defined) / 2
        return evidence / (len(name) + 10)

    chosen = set()
    for name in sorted(mentions, key=worth, reverse=True):
        if (budget := budget - len(name) - 1) < 0:
            break
        chosen.add(name)
    result: dict[int, Outline] = {}
    for name in filter(chosen.__contains__, mentions):
        outline = result.setdefault(id(defined.get(name) or first_seen[name]), Outline([], []))
        (outline.defines if name in defined else outline.mentions).append(name)
    return result
