"""Which files a line of shell changes, or may change."""

import re
from typing import Literal, NamedTuple

from hctx_core.calls.paths import resolved
from hctx_core.calls.pipelines import Command, commands_in
from hctx_core.calls.shell_syntax import COMPUTED

ANY_FILE = "*"

type Verb = Literal["changed", "deleted", "moved"]

# These change no source file, unless they are given a flag such as `-i` or `--fix`.
_READ_ONLY_PROGRAMS = {
    *("cat", "head", "tail", "nl", "less", "bat", "wc", "ls", "tree", "stat", "file", "du", "pwd", "which"),
    *("grep", "rg", "ag", "sed", "awk", "cut", "tr", "uniq", "jq", "diff", "cmp", "find", "fd", "xxd", "od"),
    *("echo", "printf", "test", "true", "sleep", "cd", "pushd", "popd", "mkdir", "touch", "chmod", "export"),
    *("type", "dir", "findstr", "get-content", "select-string", "get-childitem", "sort", "ps", "date"),
}
_READ_ONLY_GIT = (
    "status",
    "diff",
    "log",
    "show",
    "branch",
    "blame",
    "grep",
    "ls-files",
    "rev-parse",
    "remote",
)
_CHECKERS = {
    *("gh", "go", "cargo", "tsc", "tsgo", "mypy", "pyright"),
    *("eslint", "ruff", "biome", "prettier", "gofmt"),
}
_REWRITING_FLAG = re.compile(r"--(?:fix|write|apply|in-?place)(?:[-=].*)?|-delete")
_SHORT_REWRITING_FLAG = {
    **dict.fromkeys(
        ("sed", "gsed", "perl", "ruby", "yq", "clang-format", "autopep8", "yapf"), r"-[a-zA-Z0]*i.*"
    ),
    **dict.fromkeys(("gofmt", "gofumpt", "goimports", "prettier", "shfmt"), r"-[ls]?w"),
    "awk": "inplace",
    "rubocop": "-[aA]",
}
_TAKES_A_SCRIPT = ("sed", "gsed", "perl", "ruby", "yq", "awk")
_FORMATTERS = ("black", "isort", "rustfmt", "pyupgrade", "dos2unix", "unix2dos")
# The files that a formatter of one language can touch.
_GLOBS_BY_FORMATTERS = {
    "go gofmt gofumpt goimports": "*.go go.mod go.sum",
    "black isort ruff pyupgrade autopep8 yapf": "*.py *.pyi *.ipynb",
    "cargo rustfmt": "*.rs Cargo.*",
    "biome": "*.[jt]s *.[jt]sx *.[cm][jt]s *.json* *.css *.vue *.svelte *.astro *.html *.graphql",
}
GLOBS_OF_FORMATTER = {
    name: globs.split() for names, globs in _GLOBS_BY_FORMATTERS.items() for name in names.split()
}
_FORMATTING_TASK = re.compile(
    r"(?:[\w-]+[:-])?(?:fmt|format|fix|tidy|generate|codegen|prettier)(?:[:-][\w-]+)?"
)
_ONLY_CHECKS = re.compile(r"--(?:check|diff|dry-run|verify-no-changes)|.*[:-]check")
_REMOVERS = ("rm", "del", "unlink", "rmdir", "remove-item")
_MOVERS = ("mv", "move", "ren", "rename", "move-item", "rename-item")
_COPIERS = ("cp", "copy", "copy-item", "install", "ln", "rsync")
_WRITERS = ("tee", "truncate", "set-content", "add-content", "out-file")
_UNPACKERS = ("patch", "unzip", "pre-commit")
_GIT_REWRITES = {
    *("checkout", "switch", "restore", "stash", "pull", "merge", "rebase", "cherry-pick", "revert"),
    *("apply", "am", "clean", "bisect", "filter-branch"),
}
_WRITES_IN_CODE = re.compile(r"""write_text|write_bytes|writeFile|open\([^)]*['"][wa]|fileinput""")
_WALKS_IN_CODE = re.compile(r"glob|walk|listdir|readdir|iterdir|ls-files")
_FILE_NAME = re.compile(r"[^*?{\0]*\.\w+")
_SCRATCH = ("/dev/", "/tmp/")


class Change(NamedTuple):
    path: str
    verb: Verb = "changed"


class Effects(NamedTuple):
    changes: tuple[Change, ...] = ()  # the files that it names and, if it works, changes
    reach: tuple[str, ...] = ()  # all that it may change: files, folders and globs
    is_opaque: bool = False  # it runs a program that could change any file that the line names
    changes_folder: bool = False
    program: str = ""  # the first that does more than look, with its subcommand
    only_formats: bool = False  # it may change a file's layout, but not what the file says

    @property
    def only_looks(self) -> bool:
        return not (self.program or self.reach)


def effects_of(code: str) -> Effects:
    """Paths in the result are relative to the folder in which the line starts."""
    changes: list[Change] = []
    reach: list[str] = []
    folder, is_opaque, changes_folder = "", False, False
    program, only_formats = "", True
    for command in commands_in(code):
        if command.program in ("cd", "pushd", "set-location"):
            folder, changes_folder = resolved(command.action or "~", folder), True
            continue
        targets = _targets(command)
        is_opaque |= targets is None
        only_formats &= not (targets or command.writes) or _is_formatter(command)
        looks = command.program in _READ_ONLY_PROGRAMS or (
            command.program == "git" and command.action in _READ_ONLY_GIT
        )
        if not (program or looks):
            program = f"{command.program} {command.action}"
        for path, verb in [*(targets or ()), *map(Change, command.writes)]:
            # A `cd` may have ended with its subshell, so `reach` has the path as it was written.
            reach.append(path.replace(COMPUTED, "*"))
            whole = resolved(path, folder)
            is_named = path in command.arguments or path in command.writes or command.program in _MOVERS
            is_file = (is_named and _FILE_NAME.fullmatch(whole)) or (
                path in command.writes and COMPUTED not in whole
            )
            if is_file and not whole.startswith(_SCRATCH) and not (folder and "(cd " in code):
                changes.append(Change(whole, verb))
    if is_opaque and _WRITES_IN_CODE.search(code) and _WALKS_IN_CODE.search(code):
        reach.append(ANY_FILE)
    # To bash, the backslashes of a Windows path are escapes, so its words name no file.
    is_opaque |= bool(reach) and "\\" in code.partition("<<")[0]
    return Effects(
        tuple(dict.fromkeys(changes)), tuple(reach), is_opaque, changes_folder, program, only_formats
    )


def _targets(command: Command) -> list[Change] | None:
    """The files, folders and globs that the command changes, or None where we cannot tell."""
    program, arguments = command.program, command.arguments
    names = [word for word in arguments if word and not word.startswith("-")]
    if program == "git":
        return _git_targets(command.action, arguments)
    if program == "gh" and "checkout" in arguments:
        return [Change(ANY_FILE)]
    if program == "find" and (run := next((at for at, word in enumerate(arguments) if "-exec" in word), 0)):
        inner = Command("".join(arguments[run + 1 : run + 2]), arguments[run + 2 :], False, False)
        return [] if _targets(inner) == [] else [Change(ANY_FILE)]
    if program in _REMOVERS:
        return [Change(name, "deleted") for name in names or [ANY_FILE]]
    if program in _MOVERS or program in _COPIERS:
        return _moves(names, copies=program in _COPIERS)
    if program in _WRITERS:
        return list(map(Change, names))
    if program in _UNPACKERS or (program == "tar" and "x" in "".join(arguments[:1])):
        return [Change(ANY_FILE)]
    if _rewrites(command):
        files = names[1:] if program in _TAKES_A_SCRIPT else names
        files = [name for name in files if re.search(r"[./\\*\0]", name) and not _is_script(name)]
        if not files or "." in files or "./..." in files:
            files = [ANY_FILE] if "generate" in arguments else GLOBS_OF_FORMATTER.get(program, [ANY_FILE])
        return [Change(name) for name in files]
    return [] if program in _READ_ONLY_PROGRAMS or program in _CHECKERS or command.runs_tests else None


def _is_formatter(command: Command) -> bool:
    return command.program not in (*_TAKES_A_SCRIPT, "git", "find") and _rewrites(command)


def _is_script(word: str) -> bool:
    """Whether it is a sed script such as `s/a/b/`, which looks like a path."""
    return bool(re.fullmatch(r"[\d,$]*s(\W).*\1.*\1[gIiw\d]*|/.*/[a-z](?:\\.*)?", word, re.DOTALL))


def _rewrites(command: Command) -> bool:
    program, arguments = command.program, command.arguments
    if any(map(_ONLY_CHECKS.fullmatch, arguments)) and "--write" not in arguments:
        return False
    short = _SHORT_REWRITING_FLAG.get(program)
    if program in _FORMATTERS or (short and any(re.fullmatch(short, word) for word in arguments)):
        return True
    if program in ("grep", "rg", "echo", "printf", "gh", "ls", "sed"):  # their words are data
        return False
    is_task = any(map(_FORMATTING_TASK.fullmatch, arguments[:2]))
    return is_task or any(map(_REWRITING_FLAG.fullmatch, arguments))


def _moves(names: list[str], copies: bool) -> list[Change]:
    if len(names) < 2:  # the names come through a pipe
        return [Change(ANY_FILE)]
    *sources, target = names
    gone = [] if copies else [Change(source, "moved") for source in sources]
    if len(sources) == 1 and _FILE_NAME.fullmatch(target):
        return [*gone, Change(target)]
    return [*gone, Change(target), *(Change(f"{target}/{source.rpartition('/')[2]}") for source in sources)]


def _git_targets(action: str, arguments: list[str]) -> list[Change]:
    rest = arguments[arguments.index(action) + 1 :] if action else []
    names = [word for word in rest if not word.startswith("-")]
    if action == "rm":
        return [] if "--cached" in rest else [Change(name, "deleted") for name in names]
    if action == "mv":
        return _moves(names, copies=False)
    if action == "reset":
        return [Change(ANY_FILE)] if {"--hard", "--merge", "--keep"} & set(rest) else []
    makes_a_branch = action in ("checkout", "switch") and rest[:1] in (["-b"], ["-c"]) and len(names) == 1
    only_looks = action == "stash" and names[:1] in (["list"], ["show"], ["drop"])
    only_unstages = action == "restore" and "--staged" in rest and "--worktree" not in rest
    if action not in _GIT_REWRITES or makes_a_branch or only_looks or only_unstages:
        return []
    if action in ("checkout", "restore"):
        # Without `--`, a word could be a branch. One that ends like a file name is taken for a file.
        files = rest[rest.index("--") + 1 :] if "--" in rest else names
        if files and ("--" in rest or all(re.search(r"\.[A-Za-z]\w*$", name) for name in files)):
            return list(map(Change, files))
    return [Change(ANY_FILE)]
