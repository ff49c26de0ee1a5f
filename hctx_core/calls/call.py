"""One tool call and its result, read the same way for every client, in the proxy and in the hooks."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from hctx_core.calls import code_mode, kinds, speakers
from hctx_core.calls.edits import Edit, changes_in_patch, edits_in_arguments, edits_in_patch
from hctx_core.calls.kinds import first_text
from hctx_core.calls.outcome import Outcome, is_error_message, is_refusal, outcome_of_edit
from hctx_core.calls.paths import resolved
from hctx_core.calls.results import Result, read_result
from hctx_core.calls.shell_effects import Change, Effects, effects_of

_PATH_KEYS = (
    *("file_path", "filePath", "absolute_path", "target_file", "TargetFile", "notebook_path"),
    *("path", "dir_path", "relative_path"),
)
_SUBJECT_KEYS = ("pattern", "query", "url", "skill", "ref", "subject", "description", "prompt")
_RANGE_KEYS = ("offset", "limit", "start_line", "end_line", "view_range", "line_range")
_READER = re.compile(r"(?i)(?:read|view)(?:_?file)?")
_PRINTS_FILE = re.compile(
    r"(?:cd (?P<folder>[^\s$`]+) && )?(?:(?P<whole>cat(?: -n)?|nl -ba|type|Get-Content(?: -Raw)?)"
    r"|sed -n ['\"]?(?P<first>\d+)(?:,(?:\d+|\$))?p['\"]?|(?:head|tail) -n? ?\+?\d+)"
    r" (?P<path>'[^']+'|\"[^\"$]+\"|[^\s|;&<>*$-][^\s|;&<>*$]*)"
    r"(?P<part> \| (?:sed -n ['\"]?\d+,\d+p['\"]?|head -n? ?\d+))?"
)
_PRINTER_ERROR = re.compile(r"(?:cat|nl|sed|head|tail|Get-Content|(?:/\S+/)?(?:ba|z)?sh) ?: ")


class FileRead(NamedTuple):
    path: str
    whole: bool
    first_line: int | None = None  # where a command says so


@dataclass
class Call:
    tool: str
    arguments: dict[str, Any]
    result: str | None = None  # as the client gave it to the model
    flag: Outcome = Outcome.UNKNOWN  # the client's error flag on the result, if it sets one

    # What it asks for.

    @cached_property
    def kind(self) -> str:
        return kinds.OURS if self.own_tool else kinds.kind_of(self.tool)

    @cached_property
    def inner(self) -> tuple[str, dict[str, Any]]:
        """The tool that really runs, and its arguments. Some clients call a deferred tool through another."""
        nested = self.arguments.get("arguments", self.arguments.get("params"))
        if isinstance(nested, dict) and (tool := first_text(self.arguments, "name", "toolName")):
            return tool, nested
        if len(scripted := set(code_mode.tools_in(self._script))) == 1:
            return scripted.pop(), dict(code_mode.arguments_in(self._script))
        return self.tool, self.arguments

    @cached_property
    def own_tool(self) -> str:
        """Which of our tools it calls, if any."""
        tool, arguments = self.inner
        return kinds.own_tool(tool, evidence=first_text(arguments, "ref"))

    @property
    def is_recall(self) -> bool:
        return self.own_tool in ("decompress", "search_context")

    @cached_property
    def path(self) -> str:
        return first_text(self.arguments, *_PATH_KEYS)

    @property
    def _script(self) -> str:
        """The JavaScript of a call in Codex's code mode, or empty."""
        return first_text(self.arguments, "input") if self.tool == "exec" else ""

    @cached_property
    def commands(self) -> list[str]:
        """The lines of shell that it runs."""
        if self._script:
            return [
                value for name, value in code_mode.arguments_in(self._script) if name in ("cmd", "command")
            ]
        is_shell = kinds.kind_of(self.tool) == kinds.SHELL
        command = kinds.command_of(self.arguments) if is_shell or not self.path else ""
        return [command] if command and not command.lstrip().startswith("*** ") else []

    @property
    def command(self) -> str:
        return "\n".join(self.commands)

    @cached_property
    def folder(self) -> str:
        """Its working directory, if the call names one."""
        scripted = [value for name, value in code_mode.arguments_in(self._script) if name == "workdir"]
        if scripted:
            is_shared = len(set(scripted)) == 1 and len(scripted) == len(self.commands)
            return scripted[0] if is_shared else ""
        keys = ("workdir", "cwd", "directory", "dir_path") if self.commands else ("workdir", "cwd")
        return first_text(self.arguments, *keys)

    @cached_property
    def subject(self) -> str:
        """What the call was about, in its own words."""
        if self.edits:
            return " ".join(dict.fromkeys(edit.path for edit in self.edits))
        arguments = self.arguments
        span = [f"{key}={arguments[key]}" for key in _RANGE_KEYS if self.path and key in arguments]
        words = [first_text(arguments, *_SUBJECT_KEYS), self.path, first_text(arguments, "glob", "include")]
        known = self.command or " ".join(filter(None, [*words, *span]))
        return known or " ".join(f"{key}={value}" for key, value in arguments.items() if value != "")

    @property
    def title(self) -> str:
        return f"{self.tool} {self.subject}"

    @cached_property
    def _patch(self) -> str:
        if self._script:
            return "\n".join(code_mode.patches_in(self._script))
        patch = first_text(self.arguments, "input", "patch", "patchText") or kinds.command_of(self.arguments)
        # A shell line that only mentions a patch applies none.
        is_applied = "*** Begin" in patch and "apply_patch" in str(self.arguments).partition("*** Begin")[0]
        return patch if is_applied or (self.kind != kinds.SHELL and patch.lstrip().startswith("*** ")) else ""

    @cached_property
    def edits(self) -> list[Edit]:
        if self.path:
            return edits_in_arguments(self.tool, self.path, self.arguments)
        return edits_in_patch(self._patch)

    @cached_property
    def read(self) -> FileRead | None:
        if self.path and (_READER.fullmatch(self.tool) or self.arguments.get("command") == "view"):
            return FileRead(self.path, whole=not any(self.arguments.get(key) for key in _RANGE_KEYS))
        printed = None if self._patch else _PRINTS_FILE.fullmatch(self.command)
        if not printed or (self._script and not code_mode.prints_output_as_it_is(self._script)):
            return None
        path = resolved(printed["path"].strip("'\""), (printed["folder"] or "").strip("'\""))
        if printed["part"]:
            return FileRead(path, whole=False)
        return FileRead(path, bool(printed["whole"]), int(printed["first"][:9]) if printed["first"] else None)

    @cached_property
    def shell_effects(self) -> Effects:
        code = self.command
        _, arguments = self.inner
        if self.own_tool == "ctx_execute" and arguments.get("language") in ("shell", "bash", "sh"):
            code = first_text(arguments, "code")
        elif self.own_tool == "ctx_batch_execute" and isinstance(arguments.get("commands"), list):
            code = "\n".join(first_text(each, "command") for each in arguments["commands"])
        return effects_of(code) if code else Effects()

    # What came of it.

    @cached_property
    def unwrapped(self) -> Result:
        if self.result is None:
            return Result()
        is_wrapped = kinds.kind_of(self.tool) == kinds.SHELL or self.commands or self._patch
        from_shell = bool(is_wrapped) or self.tool == "write_stdin"
        return read_result(self.result, self.flag is Outcome.FAILED, from_shell)

    @cached_property
    def output(self) -> str:
        """What the tool itself gave."""
        return self.unwrapped.output

    @cached_property
    def exit_code(self) -> int | None:
        """That of the first command that failed. It is 0 only if every command is known to have passed."""
        codes = [run.exit_code for run in self.unwrapped.runs]
        all_known = codes.count(0) >= max(1, len(self.commands))
        return next(filter(None, codes), 0 if all_known else None)

    @property
    def still_running(self) -> bool:
        return self.unwrapped.script == "running" or any(run.still_running for run in self.unwrapped.runs)

    @cached_property
    def outcome(self) -> Outcome:
        if self.result is None:
            return Outcome.UNKNOWN
        output, script = self.output, self.unwrapped.script
        if self.exit_code:
            return Outcome.FAILED
        has_run = self.exit_code == 0 or (self.flag is Outcome.SUCCEEDED and self.kind != kinds.EDIT)
        if not has_run and is_refusal(output):
            return Outcome.REFUSED
        if self.flag is Outcome.FAILED or script == "failed":
            return Outcome.FAILED
        if self.still_running:
            return Outcome.UNKNOWN
        if self._patch and script:
            return Outcome.UNKNOWN if code_mode.may_skip_calls(self._script) else Outcome.SUCCEEDED
        if self.edits or self.kind == kinds.EDIT:
            told = outcome_of_edit(output, [self.path, *(edit.path for edit in self.edits)])
            # A file's name could be mistaken for a denial, so the client's flag weighs more.
            trusted = self.flag is Outcome.SUCCEEDED and not is_error_message(output)
            return self.flag if trusted else told
        if self.exit_code == 0:
            return Outcome.SUCCEEDED
        if self.commands:
            return Outcome.FAILED if self.read and _PRINTER_ERROR.match(output) else self.flag
        return Outcome.FAILED if is_error_message(output) else self.flag

    @property
    def went_wrong(self) -> bool:
        return self.outcome in (Outcome.FAILED, Outcome.REFUSED)

    @cached_property
    def outcome_of_edits(self) -> Outcome:
        """Not always the call's: a script may make its edits, and then run tests that fail."""
        if len(code_mode.tools_in(self._script)) < 2:
            return self.outcome
        has_made_all = self.unwrapped.script == "completed" and not code_mode.may_skip_calls(self._script)
        return Outcome.SUCCEEDED if has_made_all else Outcome.UNKNOWN

    @cached_property
    def changes(self) -> list[Change]:
        """The files that it is known to have changed, deleted or moved away."""
        found: list[Change] = []
        if self.outcome_of_edits is Outcome.SUCCEEDED:
            found += [*(Change(edit.path) for edit in self.edits), *changes_in_patch(self._patch)]
            if self.kind == kinds.EDIT and self.path and not found:
                found.append(Change(self.path, "deleted" if "delete" in self.tool.lower() else "changed"))
        # Some clients never report an exit code. There, a command that printed nothing has worked.
        is_silent = self.result is not None and not (self.went_wrong or self.output.strip())
        if self.outcome is Outcome.SUCCEEDED or is_silent:
            found += self.shell_effects.changes
        verbs = {resolved(path, self.folder): verb for path, verb in found}
        return [Change(path, verb) for path, verb in verbs.items()]

    @cached_property
    def refusal_words(self) -> str:
        """What the user typed into a refusal. Text inside a client's wrapping was printed by a command."""
        is_refused = self.outcome is Outcome.REFUSED and is_refusal(self.result or "")
        return speakers.words_in_refusal(self.output) if is_refused else ""
