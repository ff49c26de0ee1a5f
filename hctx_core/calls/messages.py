"""The message of a commit or a pull request, out of the line of shell that makes it."""

import re
from itertools import pairwise

from hctx_core.calls.pipelines import commands_in
from hctx_core.calls.shell_syntax import COMPUTED

_HEREDOC = re.compile(r"<<-? ?['\"]?(\w+)['\"]?[^\n]*\n(.*?)\n\s*\1\b", re.DOTALL)
_MESSAGE_FLAG = re.compile(r"-[a-z]*m|-[tb]|--(?:message|title|body|description)")


def published_by(code: str) -> tuple[str, str] | None:
    """What the line does, such as `git commit`, and its message."""
    if "commit" not in code and " create" not in code:
        return None
    heredocs = (found[2] for found in _HEREDOC.finditer(code))
    made, texts = [], []
    for command in commands_in(code):
        words = command.arguments
        if command.program == "git" and command.action in ("commit", "push"):
            made.append(f"git {command.action}" + (" --amend" if "--amend" in words else ""))
        elif command.program in ("gh", "glab") and words[1:2] == ["create"]:
            made.append(" ".join([command.program, *words[:2]]))
        else:
            continue
        given = [word for flag, word in pairwise(words) if _MESSAGE_FLAG.fullmatch(flag)]
        if "-" in words and not given:  # as in `git commit -F -`, which reads a heredoc
            given = [COMPUTED]
        texts += [next(heredocs, "") if COMPUTED in word else word for word in given]
    message = "\n".join(filter(None, texts))
    return (", ".join(made), message) if message else None
