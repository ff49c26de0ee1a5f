"""Stored text as HTML: escaped, with references as links and the words that were searched for marked."""

import re

from markupsafe import Markup

from hctx_core.digest.terminal import clean
from hctx_core.original import REF, SCHEME

_LINK = Markup('<a class="ref" href="ref?id={0}">{1}{0}</a>')
_MARK = Markup("<mark>{}</mark>")
_MATCH = Markup('<span class="match" id="match">{}</span>')
_MOST_WORDS = 20


def words_of(query: str) -> re.Pattern[str] | None:
    """A pattern for the words to mark. Short ones count only alone; Chinese goes by pairs of characters."""
    words = re.findall(r"[a-zA-Z0-9_]{3,}", query) or re.findall(r"[a-zA-Z0-9_]+", query)
    for run in re.findall(r"[^\Wa-zA-Z0-9_]+", query):
        words += [run, *(run[at : at + 2] for at in range(len(run) - 1) if run[at] >= "\u2e80")]
    longest_first = sorted(set(words), key=lambda word: (-len(word), word))[:_MOST_WORDS]
    return re.compile(f"({'|'.join(longest_first)})", re.I) if words else None


def linked(text: str, query: str = "") -> Markup:
    parts = enumerate(re.split(f"({REF.pattern})", clean(text)))
    return Markup().join(
        _LINK.format(part.removeprefix(SCHEME), SCHEME) if at % 2 else _marked(part, query)
        for at, part in parts
    )


def with_match(text: str, first_line: int, match: int, query: str) -> Markup:
    """The text without blank lines around it. The line numbered `match` is highlighted, if it is in there."""
    first_line += len(text) - len(text.lstrip("\n"))
    lines, at = text.strip("\n").split("\n"), match - first_line
    if not 0 <= at < len(lines):
        return linked("\n".join(lines))
    shown = [*map(linked, lines[:at]), _MATCH.format(linked(lines[at], query)), *map(linked, lines[at + 1 :])]
    return Markup("\n").join(shown)


def _marked(text: str, query: str) -> Markup:
    parts = words.split(text) if query and (words := words_of(query)) else [text]
    return Markup().join(_MARK.format(part) if at % 2 else part for at, part in enumerate(parts))
