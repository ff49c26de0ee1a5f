"""The sentences of a description that say what a tool does and when to use it."""

import re
from typing import NamedTuple

_LONGEST_SENTENCE = 200  # characters
_SENTENCE_END = re.compile(r"(?<!\b[a-z]\.[a-z])(?<!\b(?:eg|ie|vs))[.!?](?=\s)|[。！？]")
_LIST_MARK = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+")
_HEADING_ON_USE = re.compile(r"(?i)\W*when to (?:use|call)|\W*(?:何时使用|使用场景|适用场景)")
# Words such as "Use this when", but only at a sentence's start. Later on, they are mostly about a parameter.
_ON_USE = re.compile(
    r"(?i)\W*(?:(?:only |always |you should |must be )?(?:use|used|call|invoke) "
    r"(?:this|it|when|whenever|proactively|only)\b|(?:this tool is )?(?:useful|best|ideal) (?:for|when)\b"
    r"|适用于|[当在].{1,60}时)"
)


class _Passage(NamedTuple):
    text: str
    is_on_use: bool  # it is the first passage below a heading such as "When to use"


def gist(description: str) -> str:
    """The first sentence, and the first after it that says when to use the tool."""
    first, on_use = "", ""
    for passage in _passages(description):
        for sentence in filter(None, map(str.strip, _SENTENCE_END.sub("\\g<0>\n", passage.text).split("\n"))):
            if not first:
                first = sentence
            elif passage.is_on_use or (not on_use and _ON_USE.match(sentence) and sentence[-1] != ":"):
                on_use = sentence
                if passage.is_on_use:
                    return f"{_finished(first)} {_finished(on_use)}"
    return " ".join(map(_finished, filter(None, [first, on_use])))


def _passages(description: str) -> list[_Passage]:
    """Lines without the headings. One that ends in a colon goes on with the list below it."""
    passages: list[_Passage] = []
    in_list = is_on_use = False
    for line in description.splitlines():
        mark = _LIST_MARK.match(line)
        words = line[mark.end() if mark else 0 :].strip()
        last = passages[-1].text if passages else ""
        if words.startswith("#") or (_HEADING_ON_USE.match(words) and len(words) < 40):
            in_list, is_on_use = False, bool(_HEADING_ON_USE.match(words))
        elif not words:
            continue
        elif mark and not is_on_use and (in_list or last.rstrip("*").endswith((":", "："))):
            passages[-1] = passages[-1]._replace(text=f"{last.rstrip('.')}{';' if in_list else ''} {words}")
            in_list = True
        elif last and words[0].islower() and not (mark or is_on_use):  # a wrapped line
            passages[-1] = passages[-1]._replace(text=f"{last} {words}")
        else:
            passages.append(_Passage(words, is_on_use))
            in_list = is_on_use = False
    return passages


def _finished(sentence: str) -> str:
    if len(sentence) > _LONGEST_SENTENCE:
        return re.sub(r"\s\S{0,20}$", "", sentence[:_LONGEST_SENTENCE]) + "…"
    return sentence if sentence[-1] in ".!?:>。！？" else f"{sentence}."
