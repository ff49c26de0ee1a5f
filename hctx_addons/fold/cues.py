"""What a step was about, as words that can be looked for in the text of files."""

import re
from typing import NamedTuple

from hctx_addons.fold.names import names_in
from hctx_addons.fold.step import Step

_WORD = re.compile(r"[A-Za-z_]\w{3,}", re.ASCII)
_LONGEST = 4000  # characters of one text


class Cue(NamedTuple):
    said: frozenset[int] = frozenset()  # by the user, by the model and in its commands
    named: frozenset[int] = frozenset()  # the rare names among those
    quoted: frozenset[int] = frozenset()  # by its edits


def words_in(text: str) -> frozenset[int]:
    """As hashes, since the words of every known file are kept in memory."""
    return frozenset(map(hash, _WORD.findall(text)))


def cue_of(step: Step) -> Cue:
    old = (edit.old[:_LONGEST] for exchange in step.exchanges for edit in exchange.edits if edit.old)
    return _cue(_spoken(step), "\n".join(old))


def request_in(step: Step) -> Cue | None:
    typed = "\n".join(part.text[: _LONGEST // 2] for part in step.user)
    return _cue(typed, "") if typed else None


def text_about_files(step: Step) -> str:
    """Where a file's name may come up, other than in reading or changing it."""
    printed = (each.output[:_LONGEST] for each in step.exchanges if not (each.read or each.edits))
    return "\n".join([_spoken(step), *printed])


def _spoken(step: Step) -> str:
    texts = [part.text for part in (*step.assistant, *step.user)]
    texts += [each.subject for each in step.exchanges if not (each.read or each.edits)]
    return "\n".join(text[:_LONGEST] for text in texts)


def _cue(spoken: str, quoted: str) -> Cue:
    return Cue(words_in(spoken), frozenset(map(hash, names_in(spoken))), words_in(quoted))
