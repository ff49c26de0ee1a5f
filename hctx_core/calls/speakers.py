"""Who is speaking. Clients put much that the user never typed in the user's role, and the other way round."""

import re
from enum import Enum


class Speaker(Enum):
    USER = "user"
    RULES = "rules"  # project rules, a skill, a mode: they hold until a newer copy comes
    AGENT = "agent"  # the report of a sub-agent or a background task
    NOTICE = "notice"  # the client, about one moment: a hook's message, a changed file
    NOISE = "noise"  # the client's counters and nudges, which say nothing once they are old


RULE_FILE = r"\b(?:CLAUDE(?:\.local)?|AGENTS?|GEMINI|QWEN|CODEBUDDY|SKILL)\.md|\.cursorrules"

_REMINDER = re.compile(r"\s*<system-reminder[^>]*>(.*?)</system-reminder>\s*", re.DOTALL)
# What a client says in tags of its own. The user's words may follow in the same text.
_IN_TAGS = re.compile(
    r"\s*<(local-command-\w+|bash-std\w+|turn_aborted|new-diagnostics|hook_context|ide_opened_file"
    r"|total_tokens|command_sessions)>.*?</\1>\s*|(?:\s*<(command-\w+)>.*?</\2>)+\s*",
    re.DOTALL,
)
# Words that the user typed while a tool ran, as each client hands them on.
_MEANWHILE = re.compile(
    r"\s*(?:The user sent (?:a new message while you were working|the following message):\n"
    r"|\[User message received during tool execution\]: |User hints?:\s)(?P<words>.*?)"
    r"(?:\n\n(?:This is how \w+ \w+ surfaces|IMPORTANT: After completing"
    r"|Please address this message)[^\n]*)?\s*",
    re.DOTALL,
)
# Only Claude Code adds those words to a tool's result. The other clients send them in the user's role.
_ADDED_TO_A_RESULT = "<system-reminder>\nThe user sent "
_CLAUDE_CODES_TOOL = re.compile(r"[A-Z]|mcp__")
# The words follow the first line of a refusal. "Permission to use" goes on with the model's own command.
_IN_A_REFUSAL = re.compile(
    r"(?![^\n]{0,20}Permission to use )[^\n]{0,600}?(?:the user said:|with the following feedback:"
    r"|user provided the following reason[^:]*:)\s*(?P<words>.+?)"
    r"(?:\n\nNote: The user's next message[^\n]*|</tool_use_error>)?\s*\Z",
    re.DOTALL,
)
_COMMAND = re.compile(r"\s*<(?:command-(?:name|message)|bash-input|user_shell_command)>")
_START = (
    (
        Speaker.NOISE,
        r"<(?:total_tokens|local-command-caveat|command_sessions)>|Tool loaded\.\s*\Z"
        r"|The user hasn't heard from you|Whenever you read a file, you should consider"
        r"|The (?:TodoWrite tool hasn't|task tools haven't) been used|Read lines \d+-\d+ of",
    ),
    (
        Speaker.AGENT,
        r"\[SYSTEM NOTIFICATION|<(?:task[-_]notification"
        r"|subagent[-_]notification|(?!command-)[\w-]+-message)\b",
    ),
    (
        Speaker.NOTICE,
        r"[\w:.-]{1,80} hook (?:additional context|success|feedback|blocking error|stopped|error)"
        r"|Note: [^\n]{1,500} (?:changed on disk|was modified)"
        r"|\[Request interrupted by user|Approved command prefix saved"
        r"|<(?:local-command-std\w+|bash-std\w+|turn_aborted|new-diagnostics|hook_context|ide_opened_file)>"
        r"|HyperContext(?:: |'s record| has this session)|The client cut (?:that|the) output",
    ),
    (
        Speaker.RULES,
        r"Base directory for this skill|# AGENTS\.md instructions"
        r"|This session is being continued|<state_snapshot"
        r"|# Environment\b|<[\w -]*(?:skill|instructions|rules|_context|-context"
        r"|collaboration_mode|deferred-tools)",
    ),
)
_BY_START = tuple((speaker, re.compile(rf"\s*(?:{pattern})")) for speaker, pattern in _START)
_ABOUT_RULES = re.compile(rf"{RULE_FILE}|[sS]kills?\b|\b[mM]ode\b|deferred tools|[iI]nstructions")


def speaker_of(text: str, from_client: bool = False) -> Speaker:
    """An unknown text is the user's, unless it is in reminder tags or `from_client` says otherwise."""
    bare = without_reminder_tags(text)
    if _MEANWHILE.fullmatch(bare) or _COMMAND.match(text):
        return Speaker.USER
    if known := next((speaker for speaker, start in _BY_START if start.match(bare)), None):
        return known
    if bare is text and not from_client:
        return Speaker.USER
    return Speaker.RULES if _ABOUT_RULES.search(bare[:400]) else Speaker.NOTICE


def is_known_to_pass(text: str) -> bool:
    """Whether a text of the client's is, by its wording, about a moment only."""
    bare = without_reminder_tags(text)
    return any(start.match(bare) for speaker, start in _BY_START if speaker is not Speaker.RULES)


def without_reminder_tags(text: str) -> str:
    """The text inside the tags, if one pair holds all of it. Otherwise the same text."""
    is_one = text.count("</system-reminder>") == 1 and text.lstrip().startswith("<system-reminder")
    found = _REMINDER.fullmatch(text) if is_one else None
    return found[1].strip() if found else text


def pieces_of(text: str) -> list[str]:
    """A message, cut where its speaker may change: some clients join their reminders and the user's words."""
    pieces = []
    while (reminder := _REMINDER.match(text) or _IN_TAGS.match(text)) is not None:
        pieces.append(reminder[0].strip())
        text = text[reminder.end() :]
    return [*pieces, text] if text or not pieces else pieces


def typed_words(text: str) -> str:
    """A text of the user's, without what the client says around it."""
    found = _MEANWHILE.fullmatch(without_reminder_tags(text))
    return found["words"] if found else text


def may_be_added_to_result(text: str, tool: str) -> bool:
    """Whether a client would put the user's words at the end of this tool's result, in this form."""
    return text.startswith(_ADDED_TO_A_RESULT) and bool(_CLAUDE_CODES_TOOL.match(tool))


def words_in_refusal(text: str) -> str:
    found = _IN_A_REFUSAL.match(text)
    return found["words"] if found else ""
