"""Prose, in English or Chinese: its headings, then the sentence that opens each section and paragraph."""

import re
from collections.abc import Iterator

from hctx_core.digest.excerpt import Kind, Pick, mostly, ungutter

_SUFFIX = re.compile(r"\.(?:mdx?|markdown|rst|adoc)['\"]?$")
_HEADING = re.compile(r"(#{1,6}) \S|第[\d一二三四五六七八九十百]+[章节部]|[一二三四五六七八九十]+、")
_NUMBERED = re.compile(r"(?:\*\*)?\d{1,2}[.)、]")
_WORDY = re.compile(r"^#{1,6} \w|(?:\b[A-Za-z]{1,20},? ){8}|[\u4e00-\u9fff]{4}[，。；]")
_LOGGED = re.compile(
    r"\d\d:\d\d:\d\d|\b(?:INFO|DEBUG|WARN|ERROR|FAIL|PASS|FAILED|PASSED)\b|\berror\b.{0,9}:"
    r"|^\s*[✔✓✗✖]|^[>$] \S+@"
)
_SENTENCE = re.compile(r".{20,}?(?:[.!?](?= )|$)|.+")
_CHINESE_SENTENCE = re.compile(r"[^。！？]{6,}[。！？]")


def _matches(lines: list[str], source: str) -> bool:
    if _SUFFIX.search(source):
        return True
    headings = sum(ungutter(line).startswith(("## ", "### ")) for line in lines)
    return (headings > 2 or mostly(_WORDY, lines, 0.25)) and not mostly(_LOGGED, lines, 0.04)


def _first_sentence(line: str) -> str:
    line = line[:600]
    found = _CHINESE_SENTENCE.match(line) or _SENTENCE.match(line)
    return found[0] if found else line


def _picks(lines: list[str]) -> Iterator[Pick]:
    """The opening, then headings and numbered items, then the starts of sections, paragraphs and lines."""
    ranked = []
    in_code, previous = False, "heading"
    for position, line in enumerate(lines):
        bare = ungutter(line).strip()
        if bare.startswith("```"):
            in_code = not in_code
        elif not bare or in_code or not any(map(str.isalnum, bare)):
            previous = "blank" if previous == "text" else previous
        elif heading := _HEADING.match(bare):
            ranked.append((1 if len(heading[1] or "") <= 2 else 2, Pick(position, line)))
            previous = "heading"
        elif _NUMBERED.match(ungutter(line)):  # a later message may refer to an item by its number
            ranked.append((2, Pick(position, _first_sentence(line))))
            previous = "heading"
        else:
            rank = {"heading": 3, "blank": 4, "text": 5}[previous] if ranked else 0
            ranked.append((rank, Pick(position, _first_sentence(line))))
            previous = "text"
    return (pick for _, pick in sorted(ranked))


PROSE = Kind("prose", _matches, _picks, is_document=True)
