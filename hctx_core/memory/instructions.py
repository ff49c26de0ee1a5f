"""The sentences of a prompt that tell the agent how to work from now on.

A rule that we miss can still be searched for, but a false one misleads. So a doubtful sentence is left out.
"""

import re
from collections.abc import Iterator

_LONGEST = 240  # characters; a rule is quoted whole or not at all
_TYPED = 1500  # characters; in a longer prompt, all but the ends is probably pasted
_SCANNED = 20_000

_QUOTED = re.compile(
    r"(?ms)^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|^(?:[ \t]*>|    |\t)[^\n]*|<(\w[\w-]*)>.*?</\2>"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[。！？])|\n")
_LIST_MARK = re.compile(r"^\s*(?:[-*•]|\d+[.)、])\s*")
_SOUNDS_LIKE_A_RULE = re.compile(
    r"(?i)(?:^|^(?:important|note|rule|also|and|but|ok|oh)\W+|[,;] (?:and|but) )(?:please,? )?"
    r"(?:(?:you|we) (?:must|should) (?:always|never|not)|(?:always|never) (?!\w+(?:[^s]s|[^e]ed)\b)\w"
    r"|(?:do not|don['’]t) (?!know|think|see|understand|worry|care|remember|have|like|get|want|need|mind)\w"
    r"|remember(?: to|:)|make sure (?:to|you) (?:always|never))"
    r"|\b(?:from now on|going forward|from here on)\b"
    r"|(?:^|[，,；;：:])\s*(?:请|另外|还有|注意|你|我们)*"
    r"(?:以后|今后|从现在[起开]|始终|永远[不别]|务必|禁止|严禁|记住|千万[不别]|绝对不[要能]|不要(?![紧了脸])|别再|不准|不许"
    r"|每次.{0,20}都[要得必])|一律"
)
_ONLY_FOR_NOW = re.compile(
    r"(?i)[?？吗呢]\W*$|never ?mind|never (?:seen|been|heard|thought|knew|got|had|saw)\b"
    r"|\b(?:for now|this time|right now|yet|today|just once|maybe|perhaps)\b"
    r"|暂时|这次|本次|先不|先别|今天|再说|再看|再考虑|可能|也许|或许|有空|始终(?:没|无法|不能|报|是|失败)|永远不会|担心|着急"
)


def standing_instructions(prompt: str) -> Iterator[str]:
    if len(prompt) > _SCANNED:  # a huge paste, and at best a few words before it
        prompt = re.split(r"\n\s*\n", prompt, maxsplit=1)[0][:_SCANNED]
    own = _QUOTED.sub("", prompt).strip()
    if len(own) > _TYPED:
        paragraphs = re.split(r"\n\s*\n", own)
        own = "\n".join(
            part for part in dict.fromkeys([paragraphs[0], paragraphs[-1]]) if len(part) <= _TYPED
        )
    for piece in _SENTENCE_END.split(own):
        sentence = _LIST_MARK.sub("", piece).strip()
        if (
            len(sentence) <= _LONGEST
            and _SOUNDS_LIKE_A_RULE.search(sentence)
            and not _ONLY_FOR_NOW.search(sentence)
        ):
            yield sentence
