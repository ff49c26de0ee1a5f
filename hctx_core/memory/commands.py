"""What a shell command leaves to remember: a git operation, a failure, or the end of one."""

import re

from hctx_core.calls.call import Call
from hctx_core.calls.outcome import Outcome
from hctx_core.calls.pipelines import Command, commands_in
from hctx_core.calls.shell_syntax import COMPUTED
from hctx_core.digest import digest
from hctx_core.digest.excerpt import clip
from hctx_core.masking import masked
from hctx_core.memory.journal import Journal

TEST = "test: "  # starts the subject of a failed test run

_GIT_CHANGES = {
    *("commit", "push", "pull", "merge", "rebase", "checkout", "switch", "reset", "revert", "cherry-pick"),
    *("stash", "tag", "restore", "clone", "worktree", "am", "mv", "rm"),
}
# For these, an exit code of 1 means "no", and is not a failure.
_QUESTIONS = {"grep", "rg", "test", "diff", "cmp", "which", "command", "ls", "cat", "find", "pgrep", "where"}
_ASIDES = {"cd", "echo", "source", ".", "pushd", "sleep", "true"}
_VERBOSITY_FLAG = re.compile(r"-[qvxs]+|--(?:quiet|verbose|no-header|tb=\w+|color\S*)")
_TEST_FAILED = re.compile(
    r"(?m)\b[1-9]\d* (?:tests? )?(?:failed|failing|errors? in)\b"
    r"|^(?:FAILED|FAIL|--- FAIL|not ok)\b|[1-9]\d* ?个?失败"
)
_TEST_PASSED = re.compile(r"(?m)\b[1-9]\d* (?:tests? )?pass(?:ed|ing)\b|^(?:ok|OK|PASS)\b|通过")


def note_command(call: Call, journal: Journal) -> None:
    code, output, outcome = masked(call.command), call.output, call.outcome
    commands = list(commands_in(code))
    main = [command for command in commands if not command.fed and command.program not in _ASIDES]
    if not main or outcome is Outcome.REFUSED:
        return
    is_test = any(command.runs_tests for command in main)
    # A pipe hides the exit code, and some clients do not tell it. Then a test run's own verdict counts.
    if outcome is Outcome.SUCCEEDED and not main[-1].shown and any(command.fed for command in commands):
        outcome = Outcome.UNKNOWN
    if is_test and outcome is Outcome.UNKNOWN:
        if _TEST_FAILED.search(output):
            outcome = Outcome.FAILED
        elif _TEST_PASSED.search(output):
            outcome = Outcome.SUCCEEDED
    subject = (TEST if is_test else "") + " ; ".join(map(_spelling, main))[:500]
    shown = clip(" ".join(code.split()), 160)
    if outcome is Outcome.FAILED:
        if not all(command.program in _QUESTIONS for command in main):
            excerpts = (digest(output, size, failed=True) for size in (380, 3000))
            line, text = (f"$ {shown}\n{excerpt.quote()}".rstrip() for excerpt in excerpts)
            journal.note("error", subject, line, f"Failed:\n{text}")
        return
    if any(command.program == "git" and command.action in _GIT_CHANGES for command in main):
        journal.note("git", shown, shown, f"$ {code[:4000]}\n{digest(output, 600).quote()}")
    if outcome is Outcome.SUCCEEDED:
        _note_fixes(subject, shown, journal)


def _spelling(command: Command) -> str:
    """The same for two runs of a command that differ only in how much they print."""
    words = [command.program, *(word for word in command.arguments if not _VERBOSITY_FLAG.fullmatch(word))]
    return " ".join(words).replace(COMPUTED, "$")


def _note_fixes(subject: str, shown: str, journal: Journal) -> None:
    for failed in journal.subjects("error"):
        # If `pytest` passes, an earlier failure of `pytest tests/a.py` is fixed too.
        is_wider = subject.startswith(TEST) and re.fullmatch(rf"{re.escape(subject)}[ /:][^;]*", failed)
        if (failed == subject or is_wider) and (error := journal.find("error", failed)):
            changed = (
                ", ".join(entry.line for entry in journal.newest("file", error.time)[:30]) or "none seen"
            )
            text = f"Fixed: `{shown}` passed. Files changed since it failed: {changed}\n{error.line}"
            journal.note("fix", failed, shown, text)
            journal.close("error", failed)
