"""Shell code as a tree, and its words as a command will get them."""

import re
from collections.abc import Iterator

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

COMPUTED = "\0"  # stands for a part of a word that is known only when it runs

SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "fish", "pwsh", "powershell", "cmd"}
# These run the command that follows their own options.
WRAPPERS = {
    *("sudo", "doas", "env", "builtin", "exec", "nohup", "nice", "ionice", "time", "timeout"),
    *("xargs", "stdbuf", "setsid", "busybox", "npx", "bunx", "uvx"),
}
# These do so only under one subcommand.
RUNNERS = {("uv", "run"), ("poetry", "run"), ("pnpm", "exec"), ("bundle", "exec"), ("python", "-m")}

_BASH = Language(tree_sitter_bash.language())


def parse(code: str) -> Node:
    # The grammar would take a line that starts with a backslash for part of the command before it.
    code = code.replace("\r\n", "\n").replace("\n\\", "\n \\")
    return Parser(_BASH).parse(code.encode(errors="replace")).root_node


def descendants(root: Node) -> Iterator[Node]:
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.children)


def program_name(word: str) -> str:
    return re.split(r"[/\\]", word)[-1].removesuffix(".exe")


def words_of(command: Node) -> list[str]:
    parts = [*command.children_by_field_name("name"), *command.children_by_field_name("argument")]
    # In `git >log push`, the grammar files the words after a redirection under it.
    if command.parent and command.parent.type == "redirected_statement":
        for redirect in command.parent.children_by_field_name("redirect"):
            parts += redirect.children_by_field_name("destination")[1:]
    words: list[str] = []
    for before, part in zip([None, *parts], parts, strict=False):
        # The grammar also splits `'a'\b`, which is one word.
        joined = words.pop() if before and before.end_byte == part.start_byte else ""
        words.append(joined + value_of(part))
    return words


def standard_input(command: Node | None) -> Iterator[str]:
    """The heredocs and here-strings that the command is given."""
    if command is None:
        return
    parent = command.parent
    for node in descendants(parent if parent and parent.type == "redirected_statement" else command):
        if node.type == "heredoc_body":
            yield text_of(node)
        elif node.type == "herestring_redirect":
            yield value_of(node.children[-1])


def value_of(node: Node) -> str:
    """A word as the command will get it, with its quotes removed."""
    text = text_of(node)
    if node.type in ("command_name", "concatenation", "string"):
        if node.type == "string" and not node.named_children:
            return text[1:-1]
        return "".join(value_of(child) if child.type != '"' else "" for child in node.children)
    if node.type == "raw_string":
        return text[1:-1]
    if node.type == "ansi_c_string":
        return text[2:-1].encode().decode("unicode_escape", errors="replace")
    if node.type in ("simple_expansion", "expansion"):
        return {"HOME": "~", "PWD": "."}.get(text.strip("${}"), COMPUTED)
    if node.type in ("command_substitution", "process_substitution", "arithmetic_expansion"):
        return COMPUTED
    return re.sub(r'\\(["$`\\])' if node.type == "string_content" else r"\\(.)", r"\1", text)


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
