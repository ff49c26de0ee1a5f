"""Text as the index sees it: stems, the parts of identifiers, and Chinese in overlapping pairs.

SQLite removes a chunk by being given its terms again, so a change here needs a migration that reindexes.
"""

import re
import threading
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from operator import add

import Stemmer  # type: ignore[import-not-found]

LONGEST_WORD = 64
_CACHED_WORDS = 100_000

# Kana, Han and Hangul: scripts in which spaces do not mark the words.
CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U000323af"
_RUNS = re.compile(rf"([{CJK}]+)|([^\W{CJK}]+)")
_PARTS = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_HASH = re.compile(r"(?:[A-Za-z]*+[0-9]++){3}|[0-9a-f]{7,}$(?<![a-f]{7})")
_TERMINAL_CODES = re.compile(rb"\x1b\[[0-9;?]*[A-Za-z]")
_CODE_POINT = rb"\\u(?!00[0-7])[0-9a-fA-F]{4}"  # how JSON often spells all but ASCII
_CODE_POINTS = re.compile(rb"%b(?:%b)*" % (_CODE_POINT, _CODE_POINT))  # a fixed start is found far faster
_ESCAPE, _BACKSLASH = b"\x1b\\"  # as numbers, which `in` finds ten times as fast
_SEPARATORS = bytes(
    byte if byte > 127 or chr(byte).isalnum() or byte in b"_\n" else 32 for byte in range(256)
)


class _PerThread(threading.local):
    """A stemmer is not thread-safe."""

    def __init__(self) -> None:
        # Porter's algorithm never changes, so stored terms stay valid.
        self.stem: Callable[[str], str] = Stemmer.Stemmer("porter", 0).stemWord


_per_thread = _PerThread()


@lru_cache(_CACHED_WORDS // 2)
def stem(spelling: str) -> str:
    return _per_thread.stem(spelling) if len(spelling) > 2 else spelling


def is_cjk(spelling: str) -> bool:
    return not spelling.isascii() and (run := _RUNS.match(spelling)) is not None and run[1] is not None


def is_word(spelling: str) -> bool:
    """Whether it is worth knowing for typo repair and substrings. Numbers, ids and hashes are not."""
    if len(spelling) < 3 or not spelling[0].isalpha() or is_cjk(spelling):
        return False
    return not (spelling[-3:].isdigit() or _HASH.match(spelling))


def spellings(text: str) -> list[str]:
    """`getUserName 数据库` gives get, user, name, getusername, 数据, 据库 and 库."""
    if text.isascii() and text.isidentifier():
        return _parts_and_whole(text)
    found: list[str] = []
    for cjk, word in _RUNS.findall(unicodedata.normalize("NFKC", text)):
        found += [*map(add, cjk, cjk[1:]), cjk[-1]] if cjk else _parts_and_whole(word)
    return found


def _parts_and_whole(word: str) -> list[str]:
    if not word.isascii():
        plain = unicodedata.normalize("NFD", word.casefold())
        plain = "".join(letter for letter in plain if not unicodedata.combining(letter))
        return [part[:LONGEST_WORD] for part in plain.split("_") if part]
    if _HASH.match(word):
        parts = word.lower().replace("_", " ").split()
    else:
        parts = " ".join(_PARTS.findall(word)).lower().split()
        if len(parts) > 1:
            parts.append("".join(parts))
    return parts if len(word) <= LONGEST_WORD else [part[:LONGEST_WORD] for part in parts]


def words_in(text: bytes, line_end: bytes = b"") -> list[bytes]:
    """What stands between ASCII signs. With `line_end`, that word is put in for each line break."""
    # An escape would stick to the word that follows it.
    if _ESCAPE in text:
        text = _TERMINAL_CODES.sub(b" ", text)
    if _BACKSLASH in text:
        text = _CODE_POINTS.sub(_unescaped, text.replace(b"\\n", b" ").replace(b"\\t", b" "))
    text = text.translate(_SEPARATORS)
    return (text.replace(b"\n", b" %b " % line_end) if line_end else text).split()


def _unescaped(run: re.Match[bytes]) -> bytes:
    return bytes.fromhex(run[0].replace(b"\\u", b"").decode()).decode("utf_16_be", errors="replace").encode()


class Terms(dict[bytes, str]):
    """Turns text into terms. Most words come again and again, so each is worked out once."""

    def __init__(self, *, collect_words: bool = False) -> None:
        self.words: set[str] = set()
        self._collect_words = collect_words

    def of(self, text: bytes) -> str:
        """The terms in their order, with spaces between."""
        return " ".join(map(self.__getitem__, words_in(text)))

    def __missing__(self, word: bytes) -> str:
        if word.isdigit():
            return word[:LONGEST_WORD].decode()
        if word.isalpha() and (word.islower() or word.istitle()):
            found = [word[:LONGEST_WORD].lower().decode()]
        else:
            found = spellings(word.decode(errors="replace"))
        stemmable = found if word.isascii() else [spelling for spelling in found if len(spelling) > 2]
        if self._collect_words:
            self.words.update(stemmable)
        terms = " ".join(map(stem, found) if stemmable else found)
        if len(self) > _CACHED_WORDS:
            self.clear()
        if len(word) <= LONGEST_WORD:
            self[word] = terms
        return terms
