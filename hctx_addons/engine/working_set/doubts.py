"""What in a step gives reason to doubt a file's known text. A doubted text is dropped, never shown."""

import json
import re
from collections.abc import Collection, Iterable

from hctx_addons.engine.history.step import Exchange, Step
from hctx_addons.engine.history.verbatim import speeches_in
from hctx_core.calls import kinds
from hctx_core.calls.outcome import Outcome
from hctx_core.calls.paths import may_be_same, may_cover, named_in
from hctx_core.calls.shell_effects import ANY_FILE, GLOBS_OF_FORMATTER, Effects, effects_of
from hctx_core.calls.speakers import Speaker

# How formatters, fixers and commit hooks say that they rewrote something.
_REWROTE = re.compile(
    r"\b(?:Fixed|Formatted|Reformatted) [1-9]\d* files?\b(?! in \S+ No fixes)|\b[1-9]\d* files? reformatted"
    r"|\([1-9]\d* fixed,|files were modified by this hook|^(?:reformatted|Fixing|patching file) \S"
    r"|(?:prettier|biome|eslint)\b[^\n]{0,80}--(?:write|fix)(?![^\0]*No fixes applied)",
    re.MULTILINE,
)
_FIXER = re.compile(r"(?:[>$]|&&) (?:npx )?([\w-]+) [^\n&]{0,80}--(?:write|fix)\b")
_REWROTE_CLUES = ("ixed", "ormatted", "modified", "Fixing", "patching", "--write", "--fix")
# How clients say that a file is not what the model last saw.
_CHANGED = re.compile(
    r"changed on disk|was modified|(?:has|had) been (?:unexpectedly )?modified|modified (?:on disk|since)"
    r"|This command modified|[Uu]ser (?:has )?(?:modified|made the following updates)"
    r"|(?:linter|formatter) (?:made a change|changed|modified|rewrote)"
)
_USER_CHANGED = re.compile(
    r"(?i)\b(?:I|we)(?:'ve| have| just| also| manually)* (?:changed|edited|updated"
    r"|fixed|modified|rewrote|removed)\b"
    r"|我.{0,12}(?:改了|修改|更新了|删了)"
)
_USER_UNDID = re.compile(
    r"(?i)\b(?:I|we)(?:'ve| have| just| also| manually)* (?:reverted|undid|reset"
    r"|pulled|rebased|stashed|switched)\b"
    r"|我.{0,12}(?:回滚|撤销|还原|回退|切换到)"
)
_ONLY_REPORTS = re.compile(
    r"(?i)\b(?:explore|plan|review|research|investigate|analy[sz]e|audit)\b|审查|调研|分析"
)
_REPORTS_EDITS = re.compile(
    r"(?im)\bI(?:'ve| have| also)* (?:changed|edited|updated|fixed|modified|rewrote|removed|added|applied)\b"
    r"|^\W*(?:files? (?:modified|changed)|changes made|fixes applied)|已(?:修改|修复|更新)"
)
_USERS_COMMAND = re.compile(r"<bash-input>(.*)</bash-input>|<command>(.*)</command>", re.DOTALL)
_ONLY_LOOKS = re.compile(
    r"(?i)(?!.*(?:replace|write|edit|apply|fix|rename|move|delete|update))"
    r"(?:\w+?_)?(?:read|view|get|list|search|find|grep|glob|fetch|web|diagnostics|ls$)"
)


def doubted(step: Step, paths: Collection[str]) -> set[str]:
    """Those of the paths that may have changed in a way that no edit of this step spells out."""
    found: set[str] = set()
    for exchange in step.exchanges:
        if exchange.outcome_of_edits is not Outcome.REFUSED:
            found.update(_by_call(exchange, paths))
    for speaker, text, *_ in speeches_in(step):
        if speaker is Speaker.USER:
            found.update(_by_user(text, paths))
        elif speaker is Speaker.AGENT:
            found.update(named_in(text, paths))
    notices = [part.text for message in step.system for part in message.parts]
    notices += [part.text for part in (*step.user, *step.assistant)]
    notices += [text for exchange in step.exchanges for text in exchange.unwrapped.appended]
    for text in notices:
        found.update(_by_notice(text, paths))
    return found


def _by_call(call: Exchange, paths: Collection[str]) -> Iterable[str]:
    if call.read or call.kind == kinds.PLAN:
        return
    yield from _by_shell(call.shell_effects, call.command, paths)
    output = call.output
    if call.commands or call.tool == "write_stdin":
        if any(clue in output for clue in _REWROTE_CLUES) and _REWROTE.search(output[-20_000:]):
            yield from _by_shell(Effects(reach=_globs_of_fixers(output)), "", paths)
        yield from _by_notice(output[-1000:], paths)
    edited = {edit.path for edit in call.edits}
    if edited:
        # The known text cannot follow edits of which some may have been made, or made otherwise.
        outcome = call.outcome_of_edits
        is_clear = outcome is Outcome.SUCCEEDED or (outcome is Outcome.FAILED and len(call.edits) == 1)
        if not is_clear or _CHANGED.search(output[:1500]):
            yield from _same_as(edited, paths)
        yield from _same_as({each.path for each in call.changes if each.verb != "changed"}, paths)
        yield from _same_as({each.path for each in call.changes if not _same_as(edited, [each.path])}, paths)
    elif call.kind == kinds.AGENT:
        if _may_have_edited(call):
            yield from named_in(f"{call.arguments.get('prompt')}\n{output}", paths)
    elif not (call.commands or call.is_recall or _ONLY_LOOKS.match(call.inner[0].rpartition("__")[2])):
        yield from named_in(json.dumps(call.arguments, ensure_ascii=False).replace("\\n", " "), paths)


def _globs_of_fixers(output: str) -> tuple[str, ...]:
    """A script that echoes its commands shows which formatters it ran."""
    fixers = set(_FIXER.findall(output))
    return tuple(glob for name in fixers for glob in GLOBS_OF_FORMATTER.get(name, [ANY_FILE])) or (ANY_FILE,)


def _may_have_edited(agent: Exchange) -> bool:
    errand = " ".join(
        str(agent.arguments.get(key))[:120] for key in ("subagent_type", "description", "prompt")
    )
    return not _ONLY_REPORTS.search(errand) or bool(_REPORTS_EDITS.search(agent.output))


def _by_shell(effects: Effects, code: str, paths: Collection[str]) -> Iterable[str]:
    for pattern in effects.reach:
        yield from (path for path in paths if may_cover(pattern, path))
    if effects.is_opaque:
        yield from named_in(code, paths)


def _by_user(text: str, paths: Collection[str]) -> Iterable[str]:
    if text.startswith("<") and (command := _USERS_COMMAND.search(text)):
        code = command[1] or command[2] or ""
        return _by_shell(effects_of(code), code, paths)
    if _USER_UNDID.search(text[:2000]):
        return paths
    return named_in(text, paths) if _USER_CHANGED.search(text[:2000]) else ()


def _by_notice(text: str, paths: Collection[str]) -> Iterable[str]:
    if any(clue in text for clue in ("modified", "on disk", "updates", "linter", "formatter")):
        for line in filter(_CHANGED.search, text.split("\n")):
            yield from named_in(line, paths)


def _same_as(others: Collection[str], paths: Collection[str]) -> list[str]:
    return [path for path in paths if any(may_be_same(other, path) for other in others)]
