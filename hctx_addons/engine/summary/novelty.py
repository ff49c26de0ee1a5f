"""How much a text adds to those before it: nothing if it repeats them, and most by new names and numbers."""

import re
from collections import Counter

from hctx_core.text import to_bytes

_WORD = re.compile(r"[A-Za-z_][\w-]*|\d[\w.]*|[^\W\x00-\x7f]")
_SPECIFIC = re.compile(r"\d.|.[_A-Z-].*[a-z]|_")
_NAME, _LONG_WORD, _OTHER = 3.0, 1.0, 0.3  # the weight of a word that is new
_USUAL = 4.0  # the weight of the words in a hundred bytes of a usual sentence


class Novelty:
    def __init__(self) -> None:
        self._words: Counter[str] = Counter()
        self._phrases: set[tuple[str, ...]] = set()

    def add(self, text: str) -> None:
        """The text counts as said."""
        words = _WORD.findall(text)
        self._phrases |= _phrases_in(words)
        self._words.update(set(words))

    def of(self, text: str) -> float:
        """From 0 for a repeat, through 1 for the usual sentence, to 1.4. The text then counts as said."""
        words = _WORD.findall(text)
        phrases = _phrases_in(words)
        fresh = len(phrases - self._phrases) / len(phrases)
        told = sum(_weight(word) / (1 + self._words[word]) for word in set(words))
        self._phrases |= phrases
        self._words.update(set(words))
        density = 100 * told / (len(to_bytes(text)) + 20)
        return min(1.0, fresh * 1.4) * (0.7 + 0.3 * min(density / _USUAL, 2.3))


def _phrases_in(words: list[str]) -> set[tuple[str, ...]]:
    return set(zip(words, words[1:], words[2:], strict=False)) or {tuple(words)}


def _weight(word: str) -> float:
    if len(word) > 2 and _SPECIFIC.search(word):
        return _NAME
    return _LONG_WORD if len(word) > 6 or not word.isascii() else _OTHER
