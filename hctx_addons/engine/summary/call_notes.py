"""Notes on calls other than edits that were made: what was run or read, and what came of it."""

import re
from collections.abc import Callable, Sequence

from hctx_addons.engine.history.step import Exchange, Step
from hctx_addons.engine.history.verbatim import asks_user, is_unchanged_notice, loads_rules
from hctx_addons.engine.summary import output_lines
from hctx_addons.engine.summary.archive import INLINE, Archive
from hctx_addons.engine.summary.code_lines import definition_pieces
from hctx_addons.engine.summary.notes import ALWAYS, CALLED, SAID, Note, Piece, note, one_line
from hctx_addons.engine.summary.polls import polls_of
from hctx_addons.engine.summary.prose import reply_pieces, report_pieces
from hctx_addons.engine.summary.speech_notes import attached, tagged
from hctx_core.calls import kinds
from hctx_core.calls.file_reads import runs_in
from hctx_core.calls.outcome import Outcome
from hctx_core.calls.paths import resolved
from hctx_core.calls.results import Run
from hctx_core.digest import lines_of, shows_failure
from hctx_core.digest.excerpt import fence

# The worth of a call's own line.
_PUBLISHED, _FAILED, _WORKED_THEN, _CHANGED, _RAN, _READ, _LOOKED = 84, 66, 66, 56, 42, 38, 36
_MESSAGE_BODY = 46
_TITLE = 160  # characters
_SIGN_OFF = re.compile(r"(?i)co-authored-by:|.{0,4}generated with |signed-off-by:")
_TRAILER = re.compile(r"\n(?:agentId: [^\n]*|<usage>[^<]*</usage>)")  # of a sub-agent's report
_WRAPPED = re.compile(r"(?<=[^\n]{50})\n *+(?![-*#|`]|\d+\.)")  # a line break in the middle of a paragraph
_MADE = re.compile(r"\[\S+ (?:\S+ )?[0-9a-f]{7,}\]|https://\S+/(?:pull|merge_requests|issues)/\d+")
# The client's complaints about a call's form or timing, which say nothing of the project.
_MISUSE = re.compile(
    r"not been read yet|must read file|Sibling tool call|InputValidationError|modified since"
)


class CallWriter:
    """`talk` are the words that came up in the conversation around these calls."""

    def __init__(
        self,
        steps: list[Step],
        archive: Archive,
        shorten: Callable[[str], str],
        talk: frozenset[str],
        earlier: list[Note],
    ) -> None:
        self._archive, self._shorten, self._talk = archive, shorten, talk
        self.has_just_failed = False  # and the model has said nothing since
        self.has_unmended_failure = False
        self._polls = polls_of(steps)
        self._polled = {id(poll) for polls in self._polls.values() for poll in polls}
        self._run_before = {each.key for each in earlier}
        self._failing: set[str] = set()  # the programs whose last run failed
        for each in earlier:
            if each.detail and each.kind == "failure":
                self._failing.add(each.detail)
            elif each.kind == "call":
                self._failing.discard(each.detail)

    def notes_on(self, call: Exchange) -> list[Note]:
        if id(call) in self._polled:
            return []
        if polls := self._polls.get(id(call)):  # a command that outlasted its call is told once, with its end
            output = "\n".join(filter(None, (each.output.strip("\n") for each in (call, *polls))))
            run = Run(output, polls[-1].exit_code, polls[-1].still_running)
            return [self._ran(call, _title(call), run, polls[-1].went_wrong, printed_by=[call, *polls])]
        if asks_user(call) and not call.went_wrong and call.output:
            return [tagged("user", call.output, call.step, is_foreign=True, detail=" answering")]
        if loads_rules(call) and len(call.output) > 100:
            pieces = [self._head(call.title, [], ALWAYS), Piece("", fence(call.output), ALWAYS, 0)]
            key = resolved(call.read.path, "") if call.read and call.read.whole else call.title
            return [note(call.step, "rules", pieces, key)]
        if call.result is None or call.outcome is Outcome.REFUSED:
            fact = "no result" if call.result is None else "refused"
            self._failing.add(call.shell_effects.program)
            return [note(call.step, "failure", [self._head(_title(call), [fact], _FAILED)])]
        runs = call.unwrapped.runs
        if len(call.commands) == len(runs) > 1 and call.unwrapped.script != "failed":
            pairs = zip(call.commands, runs, strict=True)  # a script: each command has its own end
            return [self._ran(call, f"$ {command}", run, bool(run.exit_code)) for command, run in pairs]
        if call.read and not call.went_wrong:
            return [] if is_unchanged_notice(call) else [self._read(call, call.read.path)]
        if call.commands or call.went_wrong or call.tool == "write_stdin":
            run = Run(call.output, call.exit_code, call.still_running)
            return [self._ran(call, _title(call), run, call.went_wrong)]
        if call.kind == kinds.PLAN or call.own_tool == "compress":
            return []  # each stands elsewhere in view
        return [self._other(call)]

    def _head(self, title: str, facts: list[str], worth: float) -> Piece:
        text = one_line(self._shorten(title), _TITLE)
        return Piece(CALLED, f"{text} → {', '.join(facts)}" if facts else text, worth, -1)

    def _references(self, call: Exchange, worth: float) -> list[Piece]:
        refs = [self._archive.output(call)] if len(call.output) > INLINE else []
        if call.attachments:
            refs.append(attached(call.attachments, self._archive))
        return [Piece(CALLED, f" {ref}", worth, -1) for ref in refs]

    def _ran(
        self, call: Exchange, title: str, run: Run, has_failed: bool, printed_by: Sequence[Exchange] = ()
    ) -> Note:
        output, effects, key = self._shorten(run.output).strip("\n"), call.shell_effects, one_line(title, 300)
        only_looks = effects.only_looks and bool(call.commands)
        # A pipe hides the exit code, so then the output decides. A search that finds "error" has not failed.
        is_known_to_pass = run.exit_code == 0 and not re.search(r"[|;\n]", call.command or "|")
        is_failure = has_failed or (not (only_looks or is_known_to_pass) and shows_failure(output, title))
        if not is_failure and call.published:
            return self._published(call, call.published, run)
        program = "" if only_looks else effects.program
        worth = self._worth_of(program, is_failure, run.still_running, bool(effects.reach))
        if _MISUSE.search(output[:200]) or (only_looks and not (has_failed and output)):
            worth = _LOOKED
        verdict: list[str] = []
        if is_failure:
            lines = output_lines.of_a_failure(output, title, worth)
        elif only_looks:
            lines = self._of_an_answer(output, title, _LOOKED)
        else:
            lines, verdict = output_lines.of_a_run(output, worth, key not in self._run_before)
            lines = lines or self._of_an_answer(output, title, _LOOKED)
        self._run_before.add(key)
        if program:
            self.has_just_failed = self.has_unmended_failure = is_failure

        facts = [f"exit {run.exit_code}" if run.exit_code else "failed"] if has_failed else []
        if run.still_running:
            facts.append("still running")
        elif is_known_to_pass and not only_looks:
            facts.append("exit 0")
        else:
            facts += verdict
        facts += _extent(output, lines)
        changes = [change for change in call.changes if not call.edits]
        if changes and not (is_failure or effects.only_formats):
            facts.append(one_line(self._shorten(", ".join(f"{c.verb} {c.path}" for c in changes)), 200))
        says_nothing = (only_looks and output and not lines) or (run.still_running and not call.commands)
        head = self._head(title, facts, 0 if says_nothing else worth)
        worth = 0 if says_nothing else min(worth, _RAN)
        pieces = [
            head,
            *(ref for each in printed_by or [call] for ref in self._references(each, worth)),
            *lines,
        ]
        return note(call.step, "failure" if is_failure else "call", pieces, key, program)

    def _worth_of(self, program: str, is_failure: bool, still_running: bool, changes_files: bool) -> float:
        if is_failure:
            self._failing.add(program)
            return _FAILED
        if program and program in self._failing and not still_running:
            self._failing.discard(program)
            return _WORKED_THEN
        return _CHANGED if changes_files or still_running else _RAN

    def _of_an_answer(self, output: str, asked: str, worth: float) -> list[Piece]:
        if len(output) <= output_lines.SHORT:
            return output_lines.whole(output, worth)
        return output_lines.taken_up(output, asked, self._talk, worth)

    def _published(self, call: Exchange, published: tuple[str, str], run: Run) -> Note:
        """A commit or a pull request, with its message."""
        what, message = published
        facts = [found[0]] if (found := _MADE.search(run.output)) else []
        if not facts and run.exit_code != 0 and call.outcome is not Outcome.SUCCEEDED:
            facts = ["still running" if run.still_running else "outcome not told"]
        subject, *body = [
            line for line in lines_of(message) if line.strip() and not _SIGN_OFF.match(line)
        ] or ["…"]
        pieces = [
            self._head(f"$ {what}", facts, _PUBLISHED),
            Piece(SAID, one_line(subject, 200), _PUBLISHED, -2),
        ]
        pieces += reply_pieces(_WRAPPED.sub(" ", "\n".join(body)), _MESSAGE_BODY)
        return note(call.step, "call", pieces, detail=call.shell_effects.program)

    def _read(self, call: Exchange, path: str) -> Note:
        runs, _ = runs_in(call.output, path)
        code = "\n".join(line for run in runs for line in run.lines)
        lines = definition_pieces(code, path, self._talk)
        if not lines:
            lines = self._of_an_answer(code, path, _LOOKED)
        is_whole = call.read and call.read.whole
        key = resolved(path, call.folder)
        head = self._head(f"read {key}" if is_whole else f"read part of {key}", [], _READ)
        return note(call.step, "read", [head, *self._references(call, _READ), *lines], key)

    def _other(self, call: Exchange) -> Note:
        output = self._shorten(call.output).strip("\n")
        if call.kind == kinds.AGENT:
            worth, lines = _FAILED, report_pieces(_TRAILER.sub("", output))
            return note(
                call.step, "call", [self._head(call.title, [], worth), *self._references(call, worth), *lines]
            )
        worth = _RAN + 4 if call.kind in (kinds.MCP, kinds.WEB, kinds.OURS) else _LOOKED
        if call.kind in (kinds.MCP, kinds.OURS) and not call.is_recall and shows_failure(output, call.title):
            lines = output_lines.of_a_failure(output, call.title, worth)
        else:
            lines = [] if call.is_recall else self._of_an_answer(output, call.title, worth)
        if worth == _LOOKED and output and not (lines or call.attachments):
            worth = 0
        head = self._head(call.title, _extent(output, lines), worth)
        return note(call.step, "call", [head, *self._references(call, worth), *lines])


def _title(call: Exchange) -> str:
    if call.commands:
        return f"$ {call.command}"
    polled = (
        re.match(r"Command: (?:\S+ -l?c )?(.*)", call.result or "") if call.tool == "write_stdin" else None
    )
    return f"$ {polled[1]}" if polled else call.title


def _extent(output: str, quoted: list[Piece]) -> list[str]:
    """Nothing for an output that is quoted whole."""
    count = sum(1 for line in output.split("\n") if line.strip())
    if not count:
        return ["no output"]
    return [f"{count} lines" if count > 1 else "a long line"] if len(quoted) < count else []
