"""The model's words and its sub-agents' reports, cut into sentences and rated. English and Chinese."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Literal, NamedTuple

from hctx_addons.engine.summary.notes import SAID, SHOWN, Piece
from hctx_core.digest import lines_of
from hctx_core.digest.excerpt import clip

_LONGEST_TEXT, _LONGEST_SENTENCE = 20_000, 600  # characters
_POINT = 68  # the most that a point gains from its lead-in: the first of a list is no better than the next
_REPORT = 52  # the worth of a sub-agent's sentences
_SHORT_BLOCK = 6  # lines of code that are quoted together
_HALF_WORTH_AT = 6000  # characters into a text: the point of a long reply is mostly made early

_SENTENCE = re.compile(
    r"(?:`[^`]*`|.)+?(?:(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\d)[.!?](?= [^a-z])|[。！？]|$)"
)
_BOLD = re.compile(r"(?<![\w/*])\*\*(?=[^\s/*])([^*\n]+?)(?<=[^\s/])\*\*(?![A-Za-z0-9/])")
_LINK = re.compile(
    r"\[([^\]\n]+)\]\((?!https?:)[^)\s]*\.\w+[^)\s]*\)"
)  # to a file, whose name the text repeats
_ITEM = re.compile(r"(?:[-*•] |#*\s*\d{1,2}[.)、]|\| )")
_RULE = re.compile(r"[\W_]*")
_FILLER = re.compile(
    r"(?i)\W*(?:(?:perfect|great|excellent|good|nice|ok(?:ay)?|alright|right|i see"
    r"|good (?:catch|point|idea|question)"
    r"|you're (?:absolutely )?right|完美|太好了|很好|好的)\W*"
    r"|(?:now )?i (?:now )?have (?:a |the |all |everything|enough|what)[^:]{0,70}"
    r"|summary:?|here's (?:a|the) summary[^.]{0,40})"
)
_ANNOUNCES = re.compile(
    r"(?i)\W*(?:(?:now|next|first|then|also|finally|good|great|ok),? )*"
    r"(?:let me|let's|i(?:'ll|’ll| will| need to| should| want to|'m going to"
    r"|’m going to)|i['’]m (?:\w+ )?\w+ing"
    r"|(?:check|look|read|run|verify|updat|add|fix|test|build|search)(?:e|ing)?\b)"
    r"|\W*(?:now|next)\b(?! (?:i (?:see|understand)|it|the \w+ (?:is|are"
    r"|has)))|让我|我来|我先|接下来|现在(?:我|来|让|开始)|下面"
)
_GOES_TO_LOOK = re.compile(
    r"(?i)\W*(?:now,? )?(?:let me|let's|i['’]ll|i will) (?:also |first |now )?"
    r"(?:check|look|verify|see|read|search|investigate|examine|inspect)\b"
)
# How a sub-agent opens its report before it comes to anything.
_PREAMBLE = re.compile(
    r"(?i)\W*(?:(?:now,? )?let me|(?:based on my [^,]*, )?here(?:['’]s| is| are)\b"
    r"|i(?:['’]ve| have) (?:\w+ly |now )?(?:explored|searched|reviewed|analy[sz]ed|completed an? ))"
    r"|(?:现在)?(?:让我|我已经?(?:完成了?)?(?:探索|搜索|分析|审查))|以下是"
)
_LONGEST_PREAMBLE = 4  # sentences
_EXPLAINS = re.compile(
    r"(?i)\b(?:because|since|cause[ds]?|reason|so (?:that|it|the|we|i)|instead"
    r"|rather than|otherwise|turns out|actually"
    r"|found|issue|problem|bug|wrong|broken|fail\w*|missing|can['’]?t|cannot|doesn['’]t|won['’]t|must|never|only"
    r"|skip\w*|left|leave|not yet|still|revert\w*|decided?|recommend|later|afterwards)\b"
    r"|因为|由于|原因|所以|发现|问题|导致|失败|无法|缺少|必须|不能|改为|而不是|决定|建议|稍后|尚未"
)
_CONCLUDES = re.compile(
    r"(?i)\b(?:the (?:real |actual |root )?(?:issue|problem|bug|cause|fix"
    r"|reason) (?:here )?(?:is|was)|root cause"
    r"|that's why|this (?:means|explains)|turns out|i found)\b|原因是"
    r"|问题(?:是|在于|出在)|根本原因|这说明|发现"
)
_WAITS = re.compile(r"(?i)\bstill (?:running|going|in progress)\b|\bwaiting (?:for|on)\b|还在运行|等待")
_REFERS_BACK = re.compile(
    r"\s*(?:(?:That|This|These|Those|It|They|So|Then|But|Otherwise)\b|[这那它]|所以|但是)"
)
_SPECIFIC = re.compile(r"`|\d|\w[_./]\w|[a-z][A-Z]")


class Sentence(NamedTuple):
    text: str  # with the space before it
    line: int
    offset: int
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


def reply_pieces(text: str, worth: float, is_answered: bool = False) -> list[Piece]:
    """A closing reply. If the user's next words are a mere answer, its offers count most."""
    sentences = list(sentences_in(text))
    return _pieces(sentences, _worths_in_reply(sentences, worth, is_answered), SAID)


def report_pieces(text: str) -> list[Piece]:
    """A sub-agent's report, without what it says only about itself."""
    sentences = [
        sentence
        for at, sentence in enumerate(sentences_in(text))
        if at >= _LONGEST_PREAMBLE or not _is_preamble(sentence.text)
    ]
    return _pieces(sentences, _worths_in_reply(sentences, _REPORT, is_answered=False), SHOWN)


def _is_preamble(text: str) -> bool:
    has_a_point = _EXPLAINS.search(text) or re.search(r"(?:: |：)\S", text)
    return bool(_PREAMBLE.match(text)) and not has_a_point


def _worths_in_reply(sentences: list[Sentence], worth: float, is_answered: bool) -> list[float]:
    worths, code_lines = [], 0
    for at, sentence in enumerate(sentences):
        code_lines = code_lines + 1 if sentence.role == "code" else 0
        share = 1 / (1 + sentence.offset / _HALF_WORTH_AT)
        is_question = sentence.text.endswith(("?", "？")) and at >= len(sentences) - 6
        is_offer = at == len(sentences) - 1 or (sentence.role == "item" and sentence.text[0] not in "-*•")
        if code_lines:
            share *= 0.65 if code_lines <= 3 else 0.4
        elif at < 2 or is_question or (is_answered and is_offer):
            share = 1.3
        elif _EXPLAINS.search(sentence.text):
            share *= 1.15
        elif not _SPECIFIC.search(sentence.text):
            share *= 0.85
        worths.append(worth * share)
    return worths


def remark_pieces(text: str, before_an_edit: bool, after_a_failure: bool) -> list[Piece]:
    """Words between calls. A finding or a cause is kept, and what only announces the call is not."""
    sentences = list(sentences_in(text))
    worths: list[float] = []
    for sentence in sentences:
        if sentence.role == "text" and _GOES_TO_LOOK.match(sentence.text):
            worths.append(0.0)  # what it finds comes next
            continue
        explains, is_specific = _EXPLAINS.search(sentence.text), _SPECIFIC.search(sentence.text)
        if sentence.role == "code":
            worth = 34.0
        elif _WAITS.search(sentence.text) and not is_specific:
            worth = 0
        elif sentence.role == "text" and _ANNOUNCES.match(sentence.text):
            says_what_changes = before_an_edit and is_specific and len(sentence.text) > 50
            worth = 46 if explains and len(sentence.text) > 70 else 36 if says_what_changes else 0
        else:
            worth = 68 if explains else 54 if is_specific or len(sentence.text) > 60 else 34
        if after_a_failure and (worth or before_an_edit):  # it names the cause, or the fix
            worth = max(worth, 36) + 12
        worths.append(worth / (1 + sentence.offset / _HALF_WORTH_AT))
    return _pieces(sentences, worths, SAID)


def conclusions_in(reasoning: str, worth: float) -> list[Piece]:
    """The last sentences of its reasoning that state a result. Earlier ones may have been given up."""
    stated = [
        sentence
        for sentence in sentences_in(reasoning[-4000:])
        if sentence.role != "code" and _CONCLUDES.search(sentence.text) and not sentence.leads_in
    ]
    return [Piece(SAID, f"(thinking) {each.text.strip()}", worth, at) for at, each in enumerate(stated[-2:])]


def _pieces(sentences: list[Sentence], worths: list[float], mark: str) -> list[Piece]:
    """What a colon leads to is worth as much as the sentence before it, even if it is code."""
    for at, sentence in enumerate(sentences[:-1]):
        if sentence.leads_in and sentence.role != "heading":
            worths[at + 1] = max(worths[at + 1], min(worths[at], _POINT))
    pieces = []
    for at, (sentence, needs) in enumerate(zip(sentences, _needed(sentences), strict=True)):
        leads_in = sentence.leads_in and worths[at] > 0
        if sentence.role == "code":  # a block's first line alone would be cut before the point
            before = sum(1 for _ in takewhile(_is_code, reversed(sentences[max(0, at - _SHORT_BLOCK) : at])))
            if 0 < before < _SHORT_BLOCK:
                worths[at] = worths[at - 1]
            leads_in = before < _SHORT_BLOCK - 1 and any(map(_is_code, sentences[at + 1 : at + 2]))
        worth = round(min(100, worths[at]), 1)
        text = f"\t{sentence.text}" if sentence.role == "item" and sentence.indent else sentence.text
        pieces.append(Piece(mark, text, worth, sentence.line, at, leads_in, needs))
    return pieces


def _is_code(sentence: Sentence) -> bool:
    return sentence.role == "code"


def _depth(sentence: Sentence) -> int:
    """That of a Markdown heading, or else 0."""
    return len(sentence.text) - len(sentence.text.lstrip("#"))


def _needed(sentences: list[Sentence]) -> Iterator[int | None]:
    """For each, the nearest that says what it is about: its heading, a list's lead-in, or the one before."""
    heading: int | None = None
    section: int | None = None  # the last heading without a number
    lead_in: int | None = None
    numbered: int | None = None
    items: list[int] = []  # the last item of a list, and those that it is nested in
    opener = 0
    for at, sentence in enumerate(sentences):
        is_numbered = sentence.role == "item" and sentence.text[0] not in "-*•|"
        refers_back = at > 0 and _REFERS_BACK.match(sentence.text)
        if sentence.opens_line:
            items = [each for each in items if sentences[each].indent < sentence.indent]
        if sentence.role == "heading":
            needs, heading, section, lead_in, numbered = None, at, at, None, None
        elif is_numbered and _depth(sentence):  # a numbered heading is a point too, of the section above it
            is_inside = section is not None and _depth(sentences[section]) in range(1, _depth(sentence))
            needs, heading, lead_in = section if is_inside else None, at, None
        elif not sentence.opens_line:
            needs = at - 1 if refers_back else opener if sentences[opener].role == "item" else heading
        elif sentence.role == "text":
            needs, lead_in, numbered = at - 1 if refers_back else heading, None, None
        else:
            follows_text = sentences[opener].role == "text" and sentences[opener].line == sentence.line - 1
            if lead_in is None and follows_text:  # such as "Option B: queue it"
                lead_in = opener
            above = (*items[-1:], None if is_numbered else numbered, lead_in, heading)
            needs = next((each for each in above if each is not None), None)
        if sentence.opens_line:
            opener = at
        if sentence.role == "item":
            items.append(at)
        if is_numbered:
            numbered = at
        if sentence.role == "text" and sentence.leads_in:
            lead_in = at
        yield needs
