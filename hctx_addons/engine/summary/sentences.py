"""Markdown cut into sentences, without its emphasis and its filler. English and Chinese."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from hctx_core.digest import lines_of
from hctx_core.digest.excerpt import clip

_LONGEST_TEXT, _LONGEST_SENTENCE = 20_000, 600  # characters

_SENTENCE = re.compile(
    r"(?:`[^`]*`|.)+?(?:(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\d)[.!?](?= [^a-z])|[。！？]|$)"
)
_BOLD = re.compile(r"(?<![\w/*])\*\*(?=[^\s/*])([^*\n]+?)(?<=[^\s/])\*\*(?![A-Za-z0-9/])")
# A link to a file. Its text repeats the file's name, so its target can go.
_LINK = re.compile(r"\[([^\]\n]+)\]\((?!https?:)[^)\s]*\.\w+[^)\s]*\)")
_ITEM = re.compile(r"(?:[-*•] |#*\s*\d{1,2}[.)、]|\| )")
_RULE = re.compile(r"[\W_]*")
_FILLER = re.compile(
    r"(?i)\W*(?:(?:perfect|great|excellent|good|nice|ok(?:ay)?|alright|right|i see"
    r"|good (?:catch|point|idea|question)"
    r"|you're (?:absolutely )?right|完美|太好了|很好|好的)\W*"
    r"|(?:now )?i (?:now )?have (?:a |the |all |everything|enough|what)[^:]{0,70}"
    r"|summary:?|here's (?:a|the) summary[^.]{0,40})"
)


class Sentence(NamedTuple):
    text: str  # with the space before it
    line: int
    offset: int  # characters before its line
    role: Literal["text", "item", "heading", "code"]
    opens_line: bool
    indent: int = 0  # of its line

    @property
    def leads_in(self) -> bool:
        return self.role == "heading" or (self.role != "code" and self.text.rstrip().endswith((":", "：")))


def sentences_in(text: str) -> Iterator[Sentence]:
    offset, in_code = 0, False
    for number, line in enumerate(lines_of(text[:_LONGEST_TEXT])):
        indent, line = len(line) - len(line.lstrip()), line.strip()
        if line.startswith("```"):
            in_code = not in_code
        elif _RULE.fullmatch(line):
            continue
        elif in_code:
            yield Sentence(clip(line, 200), number, offset, "code", True)
        else:
            is_heading = line[0] == "#" or bool(_BOLD.fullmatch(line.removesuffix(":")))
            line = " ".join(_LINK.sub(r"\1", _BOLD.sub(r"\1", line)).split())
            is_item = _ITEM.match(line)
            parts = [line] if line[0] in "#|" else _SENTENCE.findall(line[: 5 * _LONGEST_SENTENCE])
            for at, part in enumerate(parts):
                role: Literal["text", "item", "heading"] = "item" if is_item and not at else "text"
                if is_heading and not is_item:
                    role = "heading"
                if not _FILLER.fullmatch(part):
                    yield Sentence(clip(part, _LONGEST_SENTENCE), number, offset, role, not at, indent)
        offset += len(line)
