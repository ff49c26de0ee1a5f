"""Checking code against the client's rules before it runs.

Shell code is parsed, and every command in it is checked. In other languages only the string literals can be.
This stops an agent that forgets a rule. Only an OS sandbox stops code that is written to get round one.
"""

import glob
import os
import re
from contextlib import suppress
from itertools import islice
from pathlib import Path

from tree_sitter import Node

from hctx_core import HctxError
from hctx_core.calls.shell_syntax import (
    COMPUTED,
    RUNNERS,
    SHELLS,
    WRAPPERS,
    descendants,
    parse,
    program_name,
    standard_input,
    text_of,
    value_of,
    words_of,
)
from hctx_core.rules.policy import Policy
from hctx_core.shell import powershell_edition

_TAKE_SHELL_CODE = {*SHELLS, "su", "script"}
# A command may stand anywhere among the arguments of these, so each word is checked as the start of one.
_MAY_RUN_AN_ARGUMENT = {*WRAPPERS, "command", "find", "watch", "flock", "parallel", "coproc", "uv"}
_INTERPRETERS = re.compile(r"(?:python|node|bun|deno|ruby|perl|php)[\d.]*")
_NOT_READING = {"echo", "printf", "test", "ls", "touch", "mkdir"}
# The names that one command has in PowerShell. A rule for one of them covers all.
_SAME_COMMAND = (
    ("remove-item", "rm", "rmdir", "del", "rd"),
    ("move-item", "mv", "move"),
    ("copy-item", "cp", "copy"),
    ("get-content", "cat", "type", "gc"),
    ("stop-process", "kill"),
    ("invoke-webrequest", "invoke-restmethod", "curl", "wget", "iwr", "irm"),
)
_ALIASES = {name: names for names in _SAME_COMMAND for name in names}
_DEEPEST = 8
_MOST_GLOB_MATCHES = 2000

_STARTS_PROCESSES = re.compile(r"(?i)system|exec|spawn|popen|process|command|passthru|shell|cmd|\$`|qx|%x")
_LITERAL = re.compile(
    r'"""(.*?)"""'
    r"|'''(.*?)'''"
    r'|"((?:[^"\\\n]|\\.)*+)"'
    r"|'((?:[^'\\\n]|\\.)*+)'|`([^`]*)`|\b(?:qx|%x)[({](.*?)[)}]",
    re.DOTALL,
)
_BETWEEN_ARGUMENTS = re.compile(r"[\s,\[\]()&]*(?:\.args?[\s(&\[]*|c\()?")


def check_code(policy: Policy, language: str, code: str, cwd: Path) -> None:
    policy.check_any_code()
    checker = _Checker(policy, cwd)
    if language == "shell" and powershell_edition():
        # Bash's grammar reads its plain commands, once a backslash no longer looks like an escape.
        checker.shell(code.replace("\\", "/"), depth=0, certain=True)
    elif language == "shell":
        checker.shell(code, depth=0, certain=True)
    else:
        checker.literals(code, depth=0, backticks_run=language in ("ruby", "perl", "php"))


class _Checker:
    def __init__(self, policy: Policy, cwd: Path) -> None:
        self._policy = policy
        self._folders = [cwd]  # every folder that the code may be in by now
        self._aliases = _ALIASES if powershell_edition() else {}
        self._guards_commands = any(rule.denies for rule in policy.commands)
        # Where all but a few commands are denied, guessing at commands would find one in every word.
        self._denies_by_default = any(rule.denies_all for rule in policy.commands)

    def shell(self, code: str, depth: int, *, certain: bool) -> None:
        """`certain` is false for a string that may just as well be prose."""
        root = parse(code.replace(COMPUTED, "$x"))
        if depth > _DEEPEST or (certain and root.has_error):
            raise HctxError(
                "Refused: this shell code cannot be parsed, so the client's rules cannot be checked."
            )
        for node in descendants(root):
            if node.type == "command" and (words := words_of(node)):
                self._command(words, node, depth, certain)
            elif node.type in ("declaration_command", "unset_command"):
                self._policy.check_command(text_of(node).split())
            elif node.type == "file_redirect" and any(child.type == "<" for child in node.children):
                self._read(value_of(node.children[-1]))
            elif node.type in ("variable_assignment", "for_statement"):
                for value in node.children_by_field_name("value"):
                    self._read(value_of(value))

    def literals(self, code: str, depth: int, *, backticks_run: bool = True) -> None:
        starts_processes = bool(_STARTS_PROCESSES.search(code)) or (backticks_run and "`" in code)
        lists: list[list[str]] = []
        end = 0
        for literal in _LITERAL.finditer(code):
            text = literal[literal.lastindex or 0]
            self._read(text)
            if not (lists and _BETWEEN_ARGUMENTS.fullmatch(code, end, literal.start())):
                lists.append([])
            lists[-1].append(text)
            end = literal.end()
        if starts_processes and not self._denies_by_default:
            for words in lists:
                self._command(words, None, depth, certain=False)
                for word in words:
                    self.shell(word, depth + 1, certain=False)
        elif starts_processes:
            self._cannot_tell("code that starts processes")

    def _command(self, words: list[str], node: Node | None, depth: int, certain: bool) -> None:
        if os.name == "nt":  # where GIT.EXE is git
            words = [words[0].lower(), *words[1:]]
        program = program_name(words[0])
        if COMPUTED in program and certain:
            self._cannot_tell("a command whose name is computed")
        self._policy.check_command(words)
        if not self._denies_by_default:
            for name in self._aliases.get(program, ()):
                self._policy.check_command([name, *words[1:]])
        if program in ("cd", "pushd", "set-location", "push-location") and len(self._folders) < 50:
            self._folders += [folder / _expanded(words[-1] if words[1:] else "~") for folder in self._folders]
        elif program not in _NOT_READING and (certain or len(words) < 6):
            for word in words[1:]:
                self._read(word)
        if program in ("eval", "watch"):
            self.shell(" ".join(words[1:]), depth + 1, certain=certain)
        elif program == "trap":
            self.shell(" ".join(words[1:2]), depth + 1, certain=certain)
        elif program in _TAKE_SHELL_CODE or _INTERPRETERS.fullmatch(program):
            self._inline_code(program, words[1:], node, depth, certain)
        if self._denies_by_default or words[:2] == ["command", "-v"]:
            return
        if program in _MAY_RUN_AN_ARGUMENT:
            for at, word in enumerate(words[1:40], 1):
                if program_name(word) not in _MAY_RUN_AN_ARGUMENT and COMPUTED not in word:
                    self._command(words[at:], node, depth + 1, certain)
        elif len(words) > 2 and (program.rstrip("0123456789."), words[1]) in RUNNERS:
            self._command(words[2:], node, depth + 1, certain)

    def _inline_code(
        self, program: str, arguments: list[str], node: Node | None, depth: int, certain: bool
    ) -> None:
        code_flag = r"(?i)[-/]\w*c|-command" if program in _TAKE_SHELL_CODE else r"-\w{0,2}[cepr]|--eval"
        flag = next((at for at, word in enumerate(arguments) if re.fullmatch(code_flag, word)), None)
        given = arguments[flag + 1 : flag + 2] if flag is not None else list(standard_input(node))
        for code in given:
            if program in _TAKE_SHELL_CODE:
                self.shell(code, depth + 1, certain=certain)
            else:
                self.literals(code, depth + 1)
        is_piped = node is not None and node.parent is not None and node.parent.type == "pipeline"
        if (
            program in _TAKE_SHELL_CODE
            and is_piped
            and not given
            and all(word.startswith("-") for word in arguments)
        ):
            self._cannot_tell("a shell that reads its commands from a pipe")

    def _cannot_tell(self, what: str) -> None:
        if self._guards_commands:
            raise HctxError(
                f"Refused: {what} cannot be checked against the client's rules. Spell the command out."
            )

    def _read(self, word: str) -> None:
        if not self._policy.reads or len(word) > 1000 or "\n" in word:
            return
        # Also `--file=x`, `@x` and `HEAD:x`.
        for name in {word, re.split(r"[=@:]", word)[-1]} - {""}:
            pattern = _expanded(name)
            for folder in self._folders:
                with suppress(OSError, ValueError):
                    matches = glob.iglob(pattern, root_dir=folder)  # noqa: PTH207 (takes absolute patterns)
                    for match in [pattern, *islice(matches, _MOST_GLOB_MATCHES)]:
                        if os.path.lexists(folder / match):
                            self._policy.check_read(folder / match)


def _expanded(word: str) -> str:
    if os.name == "nt":
        word = re.sub(r"^/(\w)/", r"\1:/", word)  # as Git Bash spells a drive
    return os.path.expanduser(word.replace(COMPUTED, "$"))  # noqa: PTH111 (never raises)
