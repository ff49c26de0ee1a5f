"""What a step was about, as words that can be looked for in the text of files."""

import re
from typing import NamedTuple

from hctx_addons.engine.history.step import Step
from hctx_addons.engine.summary.code_lines import WORD

_COMPOUND = re.compile(r"[a-z0-9][A-Z]|[A-Za-z0-9]_[A-Za-z0-9]|[A-Z]{2}[a-z]{2}")
_LONGEST = 4000  # characters of one text


class Cue(NamedTuple):
    named: frozenset[int]  # the rare names in what was said, and in its commands
    quoted: frozenset[int]  # the words that its edits quoted


def words_in(text: str) -> frozenset[int]:
    """As hashes, since the words of every known file are kept in memory."""
    return frozenset(map(hash, WORD.findall(text)))


def cue_of(step: Step) -> Cue:
    old = (edit.old[:_LONGEST] for exchange in step.exchanges for edit in exchange.edits if edit.old)
    talk = "\n".join(text[:_LONGEST] for text in step.talk)
    return Cue(names_in(talk), words_in("\n".join(old)))


def request_in(step: Step) -> frozenset[int]:
    return names_in("\n".join(part.text[: _LONGEST // 2] for part in step.user))


def names_in(text: str) -> frozenset[int]:
    """Identifiers of several words, which nobody types by chance."""
    return frozenset(hash(word) for word in WORD.findall(text) if len(word) >= 8 and _COMPOUND.search(word))
