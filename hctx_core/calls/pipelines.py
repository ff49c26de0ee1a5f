"""The commands that a line of shell runs, without what merely wraps them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from hctx_core.calls.shell_syntax import (
    RUNNERS,
    SHELLS,
    WRAPPERS,
    descendants,
    parse,
    program_name,
    text_of,
    value_of,
    words_of,
)

_CODE_FLAG = re.compile(r"(?i)[-/]l?c|-command")
_WRAPPER_ARGUMENT = re.compile(r"-.*|\w+=.*|[\d.]+[smh]?|\{\}")
_GIT_FLAGS_WITH_VALUE = ("-C", "-c", "--git-dir", "--work-tree")
_TEST_RUNNERS = {"pytest", "unittest", "jest", "vitest", "mocha", "rspec", "phpunit", "tox", "ctest"}
_BUILD_TOOLS = {
    *("npm", "pnpm", "yarn", "bun", "go", "cargo", "make"),
    *("mvn", "mvnw", "gradle", "gradlew", "dotnet"),
}
_TEST_TARGET = re.compile(r"tests?(?::.*)?|nextest|check|verify")


class Command(NamedTuple):
    program: str  # lower-case, without its folder or extension
    arguments: list[str]
    fed: bool  # it reads a pipe
    shown: bool  # what it prints goes to the caller, not into a pipe, a file or another command
    writes: tuple[str, ...] = ()  # the files that its output is sent to

    @property
    def runs_tests(self) -> bool:
        if self.program in _BUILD_TOOLS:
            return any(_TEST_TARGET.fullmatch(word) for word in self.arguments[:3])
        return self.program in _TEST_RUNNERS

    @property
    def action(self) -> str:
        """Its subcommand."""
        pairs = zip(["", *self.arguments], self.arguments, strict=False)
        return next(
            (word for flag, word in pairs if word[:1] != "-" and flag not in _GIT_FLAGS_WITH_VALUE), ""
        )


def commands_in(code: str) -> Iterator[Command]:
    for node in descendants(parse(code)):
        if node.type != "command" or not (words := _unwrapped(words_of(node))):
            continue
        # To bash a backslash is an escape, but in a program's name it is a Windows path.
        written = text_of(node.child_by_field_name("name") or node)
        program = _program(written if "\\" in written and words == words_of(node) else words[0])
        fed, shown, writes = _input_and_output(node)
        flag = next((at for at, word in enumerate(words) if _CODE_FLAG.fullmatch(word)), None)
        if program in SHELLS and flag is not None:
            inner = commands_in(" ".join(words[flag + 1 :]))
            yield from (command._replace(shown=shown and command.shown) for command in inner)
        else:
            yield Command(program, words[1:], fed and _program(words_of(node)[0]) != "xargs", shown, writes)


def _program(word: str) -> str:
    return re.sub(r"\.(?:cmd|bat)$|(?<=^python)[\d.]+$", "", program_name(word.strip("\"'").lower()))


def _unwrapped(words: list[str]) -> list[str]:
    while len(words) > 1:
        if (_program(words[0]), words[1]) in RUNNERS:
            words = words[2:]
        elif _program(words[0]) in WRAPPERS:
            words = words[1:]
        else:
            break
        while words and _WRAPPER_ARGUMENT.fullmatch(words[0]):
            words = words[1:]
    return words


def _input_and_output(node: Node) -> tuple[bool, bool, tuple[str, ...]]:
    """A command's `fed`, `shown` and `writes`, from the pipelines and redirections around it."""
    fed, shown, is_last = False, True, True
    writes: list[str] = []
    while parent := node.parent:
        if parent.type == "pipeline":
            fed |= node != parent.named_children[0]
            shown &= node == parent.named_children[-1]
        elif parent.type == "list":  # the grammar hangs the last command's redirection on the whole list
            is_last &= node == parent.named_children[-1]
        elif parent.type == "redirected_statement" and is_last:
            for redirect in descendants(parent):
                if redirect.start_byte >= node.end_byte and _sends_output_away(redirect):
                    writes += map(value_of, redirect.children_by_field_name("destination")[:1])
        elif parent.type in ("command_substitution", "process_substitution", "function_definition"):
            shown = False
        node = parent
    return fed, shown and not writes, tuple(writes)


def _sends_output_away(node: Node) -> bool:
    return node.type == "file_redirect" and bool(re.match(r"[1&]?>(?!&)", text_of(node)))
