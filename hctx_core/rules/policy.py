"""What a client forbids, in one shape for all clients. In each list, the last rule that matches decides."""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from hctx_core import HctxError

# The MCP server reads the rules before its first answer. What only checks against them is imported later.
if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_IGNORE_CASE = sys.platform in ("win32", "darwin")


class Refused(HctxError):
    def __init__(self, what: str, origin: str) -> None:
        super().__init__(f"Refused: {what} is not allowed by the client's rule {origin}.")


@dataclass(frozen=True)
class TextRule:
    """For a command line or a host name."""

    pattern: re.Pattern[str]
    origin: str  # the rule as written, and its file
    denies: bool = True

    @property
    def denies_all(self) -> bool:
        return self.denies and self.pattern.pattern == ".*"

    @classmethod
    def wildcard(cls, written: str, origin: str, *, denies: bool = True) -> "TextRule":
        """`git push:*` and `git push *` both cover `git push`, with or without arguments."""
        written = " ".join(written.split())
        stem = re.sub(r"[: ]\*$", "", written)
        pattern = ".*".join(map(re.escape, stem.split("*"))) + ("" if stem == written else r"(?:[ :].*)?")
        flags = re.DOTALL | re.IGNORECASE if _IGNORE_CASE else re.DOTALL
        return cls(re.compile(pattern, flags), origin, denies)

    @classmethod
    def prefix(cls, choices: list[list[str]], origin: str, *, denies: bool = True) -> "TextRule":
        """For a command that starts with one of the first words, then one of the second, and so on."""
        start = " ".join(f"(?:{'|'.join(map(re.escape, words))})" for words in choices)
        return cls(re.compile(f"{start}(?: .*)?", re.DOTALL), origin, denies)

    def matches(self, text: str) -> bool:
        return bool(self.pattern.fullmatch(text))


@dataclass(frozen=True)
class PathRule:
    base: Path
    pattern: str  # as in a .gitignore in `base`
    origin: str
    denies: bool = True

    @cached_property
    def _bases(self) -> set[str]:
        """Each ends in a separator. They are text, since a search checks many paths and pathlib is slow."""
        return {
            self._folded(base).rstrip(os.sep) + os.sep for base in (self.base, os.path.realpath(self.base))
        }

    def _folded(self, name: str | Path) -> str:
        """In Claude Code and CodeBuddy, a denial ignores case on every system."""
        return str(name).lower() if _IGNORE_CASE or self.denies else str(name)

    def matches(self, path: Path) -> bool:
        name = self._folded(path)
        # A folder matches if any file in it would, as with `secrets/*`.
        if os.path.isdir(path):  # noqa: PTH112 (never raises)
            name = f"{name.rstrip(os.sep)}{os.sep}any name"
        inside = (name[len(base) :] or "." for base in self._bases if (name + os.sep).startswith(base))
        return any(map(_as_gitignore(self._folded(self.pattern)).match_file, inside))

    def names_of(self, path: Path) -> list[Path]:
        """For the clients whose patterns go by how a path is written: absolute, or from the base."""
        return [path, path.relative_to(self.base)] if path.is_relative_to(self.base) else [path]

    def existing_paths(self) -> Iterator[Path]:
        """The topmost files and folders that it covers now."""
        pattern = self.pattern.removesuffix("/**").rstrip("/")
        if pattern in ("", "**"):
            return iter([self.base])
        return self.base.glob(pattern.lstrip("/") if "/" in self.pattern.rstrip("/") else f"**/{pattern}")


@lru_cache(maxsize=1024)  # the rules are read anew for each call
def _as_gitignore(pattern: str) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines([pattern])


@dataclass
class Limits:
    """The client's OS sandbox."""

    origin: str  # the setting that turns it on
    writable: list[Path] = field(default_factory=list)
    read_only: list[PathRule] = field(default_factory=list)
    hidden: list[PathRule] = field(default_factory=list)
    network: bool = False
    settings_folders: list[Path] = field(default_factory=list)  # where a new file could lift these limits


@dataclass
class Policy:
    commands: list[TextRule] = field(default_factory=list)
    reads: list[PathRule] = field(default_factory=list)
    hosts: list[TextRule] = field(default_factory=list)
    limits: Limits | None = None

    @property
    def restricts_code(self) -> bool:
        return any(rule.denies for rule in self.commands) or any(rule.denies for rule in self.reads)

    def check_command(self, words: list[str]) -> None:
        from hctx_core.calls.shell_syntax import program_name

        for line in {" ".join(words), " ".join([program_name(words[0]), *words[1:]])}:
            _check_text(self.commands, line, f"`{line[:200]}`")

    def check_any_code(self) -> None:
        """A client that may run no command at all may not run code in another language either."""
        for rule in takewhile(lambda rule: rule.denies, reversed(self.commands)):
            if rule.denies_all:
                raise Refused("running code", rule.origin)

    def check_host(self, host: str) -> None:
        _check_text(self.hosts, host.lower().rstrip("."), f"fetching from {host}")

    def check_read(self, path: Path | str) -> None:
        if not self.reads:
            return
        # A link must neither lead to a denied file nor hide its name.
        for form in map(Path, {os.path.abspath(path), os.path.realpath(path)}):  # noqa: PTH100
            rule = next((rule for rule in reversed(self.reads) if rule.matches(form)), None)
            if rule and rule.denies:
                raise Refused(f"reading {path}", rule.origin)


def path_rule(written: str, relative_to: Path, origin: str, *, denies: bool = True) -> PathRule:
    """`~/x`, `/x` and `C:/x` are absolute. A bare name counts at any depth below `relative_to`."""
    written = written.replace("\\", "/") if os.name == "nt" else written
    expanded = Path(relative_to, os.path.expanduser(written))  # noqa: PTH111 (never raises)
    name = written.removeprefix("./").rstrip("/")
    if "/" not in name and not written.startswith(("~", "/", "..")):
        escaped = re.sub("^[!#]", r"\\\g<0>", name)  # in a .gitignore, these negate or start a comment
        return PathRule(relative_to, "**" if name in ("", ".") else escaped, origin, denies)
    # The folders before the first wildcard become the base, so that links among them are followed.
    parts = Path(os.path.normpath(expanded)).parts
    fixed = next(
        (at for at, part in enumerate(parts) if fnmatchcase(part, "*[*?[]*")), max(len(parts) - 1, 1)
    )
    return PathRule(Path(*parts[:fixed]), "/" + ("/".join(parts[fixed:]) or "**"), origin, denies)


def every_path(cwd: Path, origin: str, *, denies: bool = True) -> list[PathRule]:
    return [PathRule(Path(anchor), "**", origin, denies) for anchor in {cwd.anchor, Path.home().anchor}]


def _check_text(rules: list[TextRule], text: str, what: str) -> None:
    rule = next((rule for rule in reversed(rules) if rule.matches(text)), None)
    if rule and rule.denies:
        raise Refused(what, rule.origin)
