"""How a call ended. Success must be known: where the client does not say, the outcome is unknown.

Codex, CodeBuddy and Qwen Code set no error flag, so their wording decides. tests/clients checks these
patterns against the real clients.
"""

import re
from enum import StrEnum


class Outcome(StrEnum):
    SUCCEEDED = "passed"
    FAILED = "failed"
    REFUSED = "refused"
    UNKNOWN = ""


_REFUSAL = re.compile(
    r"(?i)(?:<tool_use_error>|Error: |Script error:\n|\{\"error\": ?\")?(?:"
    r"(?:the )?user (?:doesn't want|rejected|denied|declined|cancell?ed|has specified a rule)"
    r"|\[Operation Cancelled\]|approval request failed|(?:patch|exec command|command) rejected"
    r"|Permission (?:to use|for this) .{0,400}? (?:has been|was) denied|.{0,40}requires permission to use"
    r"|\w+ requested permissions to|Tool execution (?:blocked|denied)|Not run: HyperContext)"
)
_ERROR = re.compile(
    r"<tool_use_error>|(?:Error|错误)[:：]|apply_patch verification failed"
    r"|(?:Failed|Unable) to \w|Could not \w"
    r"|(?:File|Path|Directory) (?:not found|does not exist|is a directory|path must)|ENOENT\b"
    r"|Tool \"[^\"]+\" not found|Invalid (?:tool )?(?:parameters|arguments)|params[/ ]"
)
_FIRST_SENTENCE = re.compile(r"\s*(.{0,300}?)(?:\. | \(|。|$)", re.MULTILINE)
_DENIES = re.compile(
    r"(?i)\b(?:not?|\w+n't|cannot|unable|fail\w*|errors?|must|invalid)\b|失败|错误|无法|[未不没]"
)
_CONFIRMS = re.compile(
    r"(?i)\b(?:success\w*|updated|applied|wrote|written|created|edited|modified|replaced|saved|deleted|done|ok)\b"
    r"|成功|已"
)
_LONGEST_MESSAGE = 2000  # characters; a longer result that starts like an error is a file or a page


def is_refusal(text: str) -> bool:
    return bool(_REFUSAL.match(text))


def is_error_message(text: str) -> bool:
    return text.startswith("<tool_use_error>") or (len(text) < _LONGEST_MESSAGE and bool(_ERROR.match(text)))


def outcome_of_edit(text: str, paths: list[str]) -> Outcome:
    """From the first sentence of the answer, without the files' names: one may be called `errors.py`."""
    head = text[:_LONGEST_MESSAGE]
    for path in paths:
        head = head.replace(path, "")
    found = _FIRST_SENTENCE.match(re.sub(r"\S*[/\\]\S*[^\s.]", "", head))
    sentence = found[1] if found else ""
    if _ERROR.match(text) or _DENIES.search(sentence):
        return Outcome.FAILED
    return Outcome.SUCCEEDED if _CONFIRMS.search(sentence) else Outcome.UNKNOWN
