"""The model's words and its sub-agents' reports, each sentence with its worth. English and Chinese."""

import re
from itertools import takewhile

from hctx_addons.engine.summary.antecedents import antecedents
from hctx_addons.engine.summary.notes import SAID, SHOWN, Piece
from hctx_addons.engine.summary.sentences import Sentence, sentences_in

_POINT = 68  # the most that a point gains from its lead-in: the first of a list is no better than the next
_REPORT = 52  # the worth of a sub-agent's sentences
_SHORT_BLOCK = 6  # lines of code that are quoted together
_HALF_WORTH_AT = 6000  # characters into a text: the point of a long reply is mostly made early

_LET_ME = r"let me|let's|i['’]ll|i will"
# It says what the model is about to do, which the call after it shows anyway.
_ANNOUNCES = re.compile(
    r"(?i)\W*(?:(?:now|next|first|then|also|finally|good|great|ok),? )*"
    rf"(?:{_LET_ME}|i (?:need to|should|want to)|i['’]m (?:\w+ )?\w+ing"
    r"|(?:check|look|read|run|verify|updat|add|fix|test|build|search)(?:e|ing)?\b)"
    r"|\W*(?:now|next)\b(?! (?:i (?:see|understand)|it|the \w+ (?:is|are|has)))"
    r"|让我|我来|我先|接下来|现在(?:我|来|让|开始)|下面"
)
# An announcement of a mere look. Unlike the others, it is dropped even if it gives a reason.
_GOES_TO_LOOK = re.compile(
    rf"(?i)\W*(?:now,? )?(?:{_LET_ME}) (?:also |first |now )?"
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
    r"(?i)\b(?:because|since|cause[ds]?|reason|so (?:that|it|the|we|i)|instead|rather than|otherwise"
    r"|turns out|actually|found|issue|problem|bug|wrong|broken|fail\w*|missing"
    r"|can['’]?t|cannot|doesn['’]t|won['’]t|must|never|only"
    r"|skip\w*|left|leave|not yet|still|revert\w*|decided?|recommend|later|afterwards)\b"
    r"|因为|由于|原因|所以|发现|问题|导致|失败|无法|缺少|必须|不能|改为|而不是|决定|建议|稍后|尚未"
)
_CONCLUDES = re.compile(
    r"(?i)\b(?:the (?:real |actual |root )?(?:issue|problem|bug|cause|fix|reason) (?:here )?(?:is|was)"
    r"|root cause|that's why|this (?:means|explains)|turns out|i found)\b"
    r"|原因是|问题(?:是|在于|出在)|根本原因|这说明|发现"
)
_WAITS = re.compile(r"(?i)\bstill (?:running|going|in progress)\b|\bwaiting (?:for|on)\b|还在运行|等待")
_SPECIFIC = re.compile(r"`|\d|\w[_./]\w|[a-z][A-Z]")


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
    for at, (sentence, needs) in enumerate(zip(sentences, antecedents(sentences), strict=True)):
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
