"""The earlier sentence that must be quoted with each one, or it would seem to be about something else."""

import re
from collections.abc import Iterator

from hctx_addons.engine.summary.sentences import Sentence

_REFERS_BACK = re.compile(
    r"\s*(?:(?:That|This|These|Those|It|They|So|Then|But|Otherwise)\b|[这那它]|所以|但是)"
)


def antecedents(sentences: list[Sentence]) -> Iterator[int | None]:
    """For each, the position of its heading, of its list's lead-in, or of the sentence that it refers to."""
    heading: int | None = None
    section: int | None = None  # the last heading without a number
    lead_in: int | None = None
    numbered: int | None = None  # the last numbered item
    items: list[int] = []  # the last item of a list, and those that it is nested in
    opener = 0  # the first sentence of the latest line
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


def _depth(sentence: Sentence) -> int:
    """That of a Markdown heading, or else 0."""
    return len(sentence.text) - len(sentence.text.lstrip("#"))
