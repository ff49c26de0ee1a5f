"""Claude Code keeps only the ends of a failed command's output, and deletes the rest before any hook runs.

So its shell is asked, through `CLAUDE_ENV_FILE`, to copy its own output as it exits with a failure. The
command, its permission check, its output and its exit code stay as they are.
"""

import os
import sys

from hctx_core.hooks import notes
from hctx_core.hooks.dialects import TOOL_FAILED
from hctx_core.tool_calls import LARGEST_WHOLE
from hctx_hooks import libraries
from hctx_hooks.event import Event

_CUT_MARK = " characters truncated] ...\n"

_LARGEST_COPY = 20_000_000  # bytes
_OWN_OUTPUT = "$(lsof -a -p $$ -d 1 -Fn | sed -n s/^n//p)" if sys.platform == "darwin" else "/proc/$$/fd/1"
# A subshell, so that nothing leaks. Its result is ignored, so that `set -e` cannot change the exit code.
_COPY = (
    '[ $? = 0 ] || (f="{source}"; [ -f "$f" ] && n=$(wc -c <"$f") && [ $n -gt {least} ] && [ $n -lt {most} ]'
    ' && umask 077 && mkdir -p {folder} && cp "$f" {folder}/$$) 2>/dev/null || true'
)


def ask_shell_for_copies(event: Event) -> None:
    if event.client != "claude-code" or not (path := os.environ.get("CLAUDE_ENV_FILE")):
        return
    folder = _quoted(notes.folder(notes.COPIES).replace(os.sep, "/"))
    copy = _COPY.format(source=_OWN_OUTPUT, least=LARGEST_WHOLE, most=_LARGEST_COPY, folder=folder)
    line = f"trap {_quoted(copy)} EXIT\n".encode()
    with open(path, "a+b") as file:
        file.seek(0)
        if b"trap " not in file.read():  # ours from before, or one of the user's, which ours would replace
            file.write(b"\n" + line)


def restore(event: Event) -> bool:
    """Whether the event's output was cut, and is now whole again."""
    if event.name != TOOL_FAILED or _CUT_MARK not in event.output or not notes.listed(notes.COPIES):
        return False
    if not notes.is_first("cut", event.session, event.call_id):
        return False
    libraries.load()
    whole = _whole_output(event.output)
    event.response = whole or event.response
    return bool(whole)


def _whole_output(cut: str) -> str:
    """The copy that has both of these ends, if there is just one."""
    from hctx_core.text import decode_foreign

    before, _, after = cut.partition(_CUT_MARK)
    # Without the client's own lines around it, and without a character that the cut has split.
    start, end = before.partition("\n")[2].rpartition("\n\n... [")[0][:-1].strip(), after[2:2000].strip()
    found = {}
    for name in notes.listed(notes.COPIES):
        with open(path := os.path.join(notes.folder(notes.COPIES), name), "rb") as file:
            text = decode_foreign(file.read()) or ""
        if start and text.lstrip().startswith(start) and end in text:
            found[path] = text
    for path in found:
        notes.discard(path)
    return texts.pop() if len(texts := set(found.values())) == 1 else ""


def _quoted(word: str) -> str:
    return "'" + word.replace("'", "'\\''") + "'"
