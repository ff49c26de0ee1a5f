"""Which new outputs may be replaced by a digest, and by what text. The hooks and the proxy both ask here.

The caller sees to the rest: that the agent has `decompress`, that the call is not a repeated one, and that
the original is stored before the replacement is shown.
"""

import re
from urllib.parse import unquote

from hctx_core.calls.kinds import LARGEST_WHOLE, MCP, SHELL, WEB, command_of, first_text, subject_of
from hctx_core.calls.kinds import kind_of as kind_of_tool
from hctx_core.calls.pipelines import Command, commands_in
from hctx_core.digest import FULL_BUDGET, digest, lines_of
from hctx_core.digest.answers import answering
from hctx_core.digest.diff import DIFF
from hctx_core.digest.excerpt import clip
from hctx_core.digest.kinds import kind_of
from hctx_core.digest.listing import SEARCH_HITS, is_search, regrouped
from hctx_core.digest.source_code import SOURCE_CODE
from hctx_core.original import Original
from hctx_core.text import to_bytes

_MARK = "[HyperContext kept this output out of the context:"
_REGROUPED_MARK = "[HyperContext kept every one of these hits, and named each file once.]"
_SMALLEST_SAVING = 0.15  # search hits are regrouped only if that saves this share
# How clients say that they left out the middle. What they left out counts towards the output's size.
_CUT = re.compile(
    r"\n\.\.\. \[([\d,]{1,15}) characters (?:truncated|omitted)\] \.\.\.\n|…\d+ tokens truncated…"
    r"|\.\.\. \[CONTENT TRUNCATED\] \.\.\.|\A\.\.\.output truncated\.\.\."
)
_QUERY_KEYS = ("prompt", "query", "question", "topic", "q", "search", "keywords")
# Programs that print the files that they are given.
_PRINTERS = {
    *("cat", "sed", "head", "tail", "nl", "bat", "less", "more", "awk", "tac", "diff"),
    *("type", "get-content", "gc"),
}
_GIT_PRINTERS = {"diff", "show", "blame", "cat-file", "format-patch", "range-diff"}
_LOG_FILE = re.compile(r"(?i)\.(?:log|out)(?:\.\d+)?$")
_NOT_A_FILE = re.compile(r"-.*|\+?\d+")
# MCP tools whose answers the model must quote exactly: files, code, and pages with their element ids.
_QUOTED_TOOL = re.compile(r"(?i)read|view|file|diff|patch|symbol|source|code|snapshot|browser|chrome|design")
_PAGE_SNAPSHOT = re.compile(r"\[ref=\w+\]|\buid=\d+_\d+ |^[ \t]*+(?:- )?@e\d+ ", re.MULTILINE)
_SAMPLE, _END = 40_000, 1000
_MOST_HITS = 24_000  # bytes; clients cut an output soon above that


def may_shrink(tool: str, arguments: object, output: str) -> bool:
    kind = kind_of_tool(tool)
    cut = _CUT.search(output)
    size = len(to_bytes(output)) + (int(cut[1].replace(",", "") or 0) if cut and cut[1] else 0)
    if kind not in (SHELL, WEB, MCP) or size <= LARGEST_WHOLE or is_shortened(output):
        return False
    if kind == MCP and _QUOTED_TOOL.search(tool.split("__")[-1]):
        return False
    command = command_of(arguments)
    # A shell tool with no command is a script, which may print anything.
    if kind == SHELL and (not command or any(map(_prints_files, commands_in(command)))):
        return False
    sample = output[:_SAMPLE]
    if _PAGE_SNAPSHOT.search(sample):
        return False
    if hits := all_hits(output, command):
        return len(hits) < len(output) * (1 - _SMALLEST_SAVING)
    # Code and diffs stay whole. A failed build may print mostly code too, but its end shows what it is.
    return kind_of(lines_of(sample) + lines_of(output[-_END:])) not in (DIFF, SOURCE_CODE)


def is_shortened(output: str) -> bool:
    return _MARK in output[:400] or _REGROUPED_MARK in output[:400]


def shrunk(output: str, tool: str, arguments: object, failed: bool = False) -> tuple[str, Original]:
    """The same call always gives the same text."""
    original = Original(to_bytes(output), title=subject_of(tool, arguments)[:300])
    command = command_of(arguments)
    if hits := all_hits(output, command):
        return f"{_REGROUPED_MARK}\n{hits}", original
    query = "" if command else _query_of(arguments)
    found = digest(output, FULL_BUDGET, command, failed, answering(lines_of(output), query) if query else ())
    kept = "what the client did not cut" if _CUT.search(output) else "all of it"
    heading = f"{_MARK} {found.describe()}. decompress {original.ref} returns {kept}, or chosen lines.]"
    return f"{heading}\n{found.quote()}".rstrip(), original


def all_hits(output: str, command: str) -> str:
    """The output regrouped, if it is search hits and not too many. A refactoring needs every one."""
    if not is_search(command) or len(output) > 4 * _MOST_HITS:
        return ""
    if kind_of(lines := lines_of(output), command) is not SEARCH_HITS:
        return ""
    hits = regrouped(lines)
    return hits if len(to_bytes(hits)) <= _MOST_HITS else ""


def beside_a_cut(output: str, tool: str, arguments: object, failed: bool) -> tuple[str, Original]:
    """What a hook adds where it has the whole output, but cannot replace the part that the client shows."""
    subject = subject_of(tool, arguments)
    original = Original(to_bytes(output), title=subject[:300])
    found = digest(output, FULL_BUDGET, command_of(arguments), failed)
    heading = (
        f"{cut_notice(subject)} {found.describe()}. decompress {original.ref} returns it, or chosen lines."
    )
    return f"{heading}\n{found.quote()}".rstrip(), original


def cut_notice(subject: str) -> str:
    """Tells the proxy that a hook has digested this call's output.

    It quotes the call only up to any `<` or `>`, which Gemini CLI would escape.
    """
    call = clip(" ".join(re.split(r"[<>]", subject)[0].split()), 80)
    return f"The client cut the output of `{call}`. HyperContext kept all of it:"


def _query_of(arguments: object) -> str:
    """A URL's fragment also says which part of the page is meant."""
    return first_text(arguments, *_QUERY_KEYS) or unquote(
        first_text(arguments, "url", "Url").partition("#")[2]
    )


def _prints_files(command: Command) -> bool:
    if command.program in ("git", "gh", "hg", "svn"):
        return command.action in _GIT_PRINTERS or bool({"-p", "--patch", "diff"} & set(command.arguments))
    if command.program == "find":
        return bool(_PRINTERS & set(command.arguments))
    if command.program in ("hctx", "hctx_cli"):
        return command.action == "decompress"
    if command.program not in _PRINTERS or command.fed:
        return False
    files = [word for word in command.arguments if not _NOT_A_FILE.fullmatch(word)]
    return not (files and all(map(_LOG_FILE.search, files)))
