"""Every word in the index, as it was spelt. It serves substrings and typos, in place of trigrams."""

import json
import threading
from collections.abc import Callable, Iterable
from itertools import groupby, islice

from hctx_core.index.database import database
from hctx_core.search.terms import is_word, stem

_MOST_EXAMINED = 2000
_MOST_CHUNKS_READ = 20  # a spelling is dropped unless one of so many chunks with its stem has it


def add(words: Iterable[str]) -> None:
    query = "INSERT OR IGNORE INTO word (spelling) SELECT value FROM json_each(?)"
    database.execute_sql(query, (json.dumps(sorted(filter(is_word, words)), ensure_ascii=False),))


def drop_unused(words: Iterable[str], spellings_in: Callable[[int], set[str]]) -> None:
    """The index knows only stems, so `spellings_in` reads a chunk: "running" must not stay for "runs"."""
    with_stem = "SELECT rowid FROM chunk_terms WHERE chunk_terms MATCH ? ORDER BY rowid DESC LIMIT ?"
    for word in filter(is_word, words):
        chunk_ids = database.execute_sql(with_stem, (f'"{stem(word)}"', _MOST_CHUNKS_READ)).fetchall()
        if not any(word == stem(word) or word in spellings_in(chunk_id) for (chunk_id,) in chunk_ids):
            database.execute_sql("DELETE FROM word WHERE spelling = ?", (word,))


def terms_starting_with(prefix: str, most: int) -> list[str]:
    query = "SELECT term FROM term WHERE term > ? AND term < ? LIMIT ?"
    return [term for (term,) in database.execute_sql(query, (prefix, prefix + "\U0010ffff", most))]


class Vocabulary:
    """A copy in memory. It may still hold forgotten words, which then match nothing."""

    def __init__(self) -> None:
        self.path = database.database
        self._last_id = 0
        self._lines = "\n"
        self._by_length: dict[int, list[str]] = {}

    def load_new_words(self) -> None:
        query = "SELECT max(id), group_concat(spelling, char(10)) FROM word WHERE id > ?"
        last_id, lines = database.execute_sql(query, (self._last_id,)).fetchone()
        if last_id:
            self._last_id = last_id
            self._lines += lines + "\n"
            for length, words in groupby(sorted(lines.split("\n"), key=len), len):
                self._by_length.setdefault(length, []).extend(words)

    def __contains__(self, word: str) -> bool:
        return word in self._by_length.get(len(word), ())

    def sample(self) -> str:
        """A few of its words."""
        return " ".join(self._lines.rsplit("\n", 4)[1:])

    def containing(self, part: str) -> list[str]:
        """The shortest first."""
        return sorted(islice(self._containing(part), _MOST_EXAMINED), key=len)

    def _containing(self, part: str) -> Iterable[str]:
        lines, end = self._lines, 0
        while (found := lines.find(part, end)) >= 0:
            end = lines.index("\n", found)
            yield lines[lines.rindex("\n", 0, found) + 1 : end]

    def resembling(self, word: str) -> list[tuple[str, int]]:
        """Words with their distance in slips of the finger, the nearest first."""
        from rapidfuzz import process  # slow to import, and needed only for a rare word
        from rapidfuzz.distance import OSA

        slips = 1 if len(word) < 7 else 2
        near = [
            (match, int(distance))
            for length in range(len(word) - slips, len(word) + slips + 1)
            for match, distance, _ in process.extract(
                word, self._by_length.get(length, []), scorer=OSA.distance, score_cutoff=slips, limit=20
            )
        ]
        return sorted(near, key=lambda match: (match[1], match[0][0] != word[0]))


_loaded: Vocabulary | None = None
_loading = threading.Lock()


def current() -> Vocabulary:
    global _loaded
    with _loading:
        if _loaded is None or _loaded.path != database.database:
            _loaded = Vocabulary()
        _loaded.load_new_words()
        return _loaded
