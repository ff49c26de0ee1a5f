"""A tool's result, out of the wrapping that its client puts around it."""

import json
import re
from typing import NamedTuple

_REMINDER_START, _REMINDER_END = "\n<system-reminder", "</system-reminder>"
_NOTHING = ("(empty)", "(none)", "(no output)", "(Bash completed with no output)")

_CODEX_HEADER = (
    r"(?:Command: .{0,50000}?\n(?=Chunk ID: ))?"
    r"(?:(?:Chunk ID|Wall time|Original token count|Total output lines): [^\n]*\n"
    r"|(?:Exit code:|Process exited with code) (?P<code>-?\d{1,10})\n"
    r"|(?P<running>Process running [^\n]*\n))+"
    r"Output:\n"
)
# Each wrapping of a command's output. `out` and `err` are what it printed, and `code` how it ended.
_WRAPPINGS = tuple(
    re.compile(pattern, re.DOTALL)
    for pattern in (
        # Codex
        _CODEX_HEADER + r"(?P<out>.*)",
        # CodeBuddy
        r"(?:Command: .{0,50000}?\n)?Stdout: (?P<out>.*)\nStderr: (?P<err>(?:(?!\nStderr: ).)*)"
        r"\nExit Code: (?P<code>-?\d{1,10})?.{0,400}",
        # Qwen Code
        r"Command: .{0,50000}?\nDirectory: [^\n]*\nOutput: (?P<out>.*)\nError: (?P<err>(?:(?!\nError: ).)*)"
        r"\nExit Code: (?P<code>-?\d{1,10})?.{0,400}",
        # Gemini CLI, which names the exit code only if it is not 0.
        r"(?:<untrusted_context>\n)?Output: (?P<out>.*?)"
        r"(?:\nExit Code: (?P<code>-?\d{1,10})|(?P<killed>\nSignal: \w+)"
        r"|(?P<running>\nBackground PIDs: [^\n]*)"
        r"|(?P<zero>))\nProcess Group PGID: \d+(?:\n</untrusted_context>)?\s*",
        # Responses' own shell tool, and a failure that our hook has digested
        r"Exit code(?::|(?= -?\d+\n\[HyperContext)) (?P<code>-?\d{1,10})(?:\n|\Z)(?P<out>.*)",
        # Claude Code
        r"(?P<out>(?P<running>Command running in background with ID: ).*)",
    )
)
# These count only if the client also set its error flag, since any command could print them.
_FLAGGED_WRAPPINGS = (
    re.compile(r"Exit code (?P<code>-?\d{1,10})(?:\n|\Z)(?P<out>.*)", re.DOTALL),
    re.compile(r"(?P<out>.*)Command exited with code (?P<code>-?\d{1,10})\s*", re.DOTALL),
)
_SCRIPT = re.compile(r"Script (?P<ending>\w+)[^\n]*\nWall time [^\n]*\nOutput:\n*")


class Run(NamedTuple):
    """What one command printed, and how it ended as far as the client says."""

    output: str
    exit_code: int | None = None
    still_running: bool = False


class Result(NamedTuple):
    runs: tuple[Run, ...] = ()  # one, or as many as a script printed
    appended: tuple[str, ...] = ()  # what the client added: notices, rules, or words that the user typed
    script: str = ""  # how a script of Codex ended: "completed", "failed" or "running"
    is_encoded: bool = False  # the output stood escaped inside JSON

    @property
    def output(self) -> str:
        return "\n".join(filter(None, (run.output for run in self.runs)))


def read_result(text: str, flagged: bool, from_shell: bool) -> Result:
    """Only a shell's output is unwrapped: a file could hold anything."""
    text, appended = _without_reminders(text)
    if not from_shell:
        return Result((Run(text),), appended)
    script = _SCRIPT.match(text)
    runs = _json_runs(text[script.end() :] if script else text)
    if script:
        return Result(runs or (Run(text[script.end() :]),), appended, script["ending"], bool(runs))
    return Result(runs or (_unwrapped(text, flagged),), appended, is_encoded=bool(runs))


def header_length(text: str) -> int:
    """Codex puts the command, its time and its exit code before every output."""
    return found.end() if (found := re.match(_CODEX_HEADER, text, re.DOTALL)) else 0


def _without_reminders(text: str) -> tuple[str, tuple[str, ...]]:
    reminders: list[str] = []
    while (bare := text.rstrip()).endswith(_REMINDER_END) and (start := bare.rfind(_REMINDER_START)) >= 0:
        reminders.append(bare[start + 1 :])
        text = bare[:start].removesuffix("\n")
    return text, tuple(reversed(reminders))


def _unwrapped(text: str, flagged: bool) -> Run:
    for wrapping in (*_WRAPPINGS, *_FLAGGED_WRAPPINGS) if flagged else _WRAPPINGS:
        if found := wrapping.fullmatch(text):
            parts = found.groupdict()
            printed = [part for part in (parts["out"], parts.get("err")) if part and part not in _NOTHING]
            code = int(parts["code"]) if parts.get("code") else None
            if parts.get("zero") is not None:
                code = 0
            return Run("\n".join(printed), code, bool(parts.get("running")))
    return Run("" if text in _NOTHING else text)


def _json_runs(text: str) -> tuple[Run, ...]:
    """Codex gives each command as a line of JSON. Empty if there is no such line."""
    if '"output":' not in text or not ('"chunk_id"' in text or '"exit_code"' in text):
        return ()
    lines = text.split("\n")
    runs = list(map(_json_run, lines))
    if not any(runs):
        return ()
    # A patch answers with an empty object.
    return tuple(
        run or Run(line) for run, line in zip(runs, lines, strict=True) if line.strip() not in ("", "{}")
    )


def _json_run(line: str) -> Run | None:
    try:
        fields = json.loads(line) if line.startswith("{") else {}
        output, code = fields["output"], (fields.get("metadata") or fields).get("exit_code")
    except (ValueError, KeyError, AttributeError, RecursionError):
        return None
    if not isinstance(output, str):
        return None
    return Run(output, code if type(code) is int else None, code is None and "session_id" in fields)
