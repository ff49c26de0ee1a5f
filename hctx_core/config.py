"""`config.json`: what may be set, and reading it. Hooks import this, so it loads nothing heavy."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from hctx_core import HctxError, home
from hctx_core.text import decode_foreign

type KeyPath = tuple[str, ...]


class Kind(NamedTuple):
    description: str
    accepts: Callable[[Any], bool]


def one_of(*choices: str) -> Kind:
    return Kind(f"one of {', '.join(choices)}", lambda value: value in choices)


def whole_number(low: int, high: int) -> Kind:
    return Kind(f"a whole number from {low} to {high}", lambda n: type(n) is int and low <= n <= high)


SWITCH = Kind("true or false", lambda value: type(value) is bool)
HOST = Kind("a host name or address", lambda value: type(value) is str and value.split() == [value])
SERVING = one_of("auto", "always", "never")
PATTERNS = Kind(
    'a list of patterns, such as ["docs/*.md"]',
    lambda value: type(value) is list and all(type(pattern) is str and pattern for pattern in value),
)
FOLDERS = Kind('a list of folders, such as ["/work/shop"]', PATTERNS.accepts)
PRICE = Kind("US dollars per million tokens", lambda value: type(value) in (int, float) and 0 <= value < 1e6)
_DOMAIN = re.compile(r"(?:[a-z0-9-]+\.)+[a-z][a-z0-9-]*")
_PROXY_URL = re.compile(r"(?:https?|socks4a?|socks5h?)://[\w.:\[\]-]+:\d{1,5}/?")
HOSTS = Kind(
    'a list of host names, such as ["llm.example.com"]',
    lambda value: (
        type(value) is list and all(type(host) is str and _DOMAIN.fullmatch(host) for host in value)
    ),
)
PROXY = Kind(
    "a URL with no password, such as http://127.0.0.1:7890 or socks5://127.0.0.1:1080",
    lambda value: type(value) is str and (not value or bool(_PROXY_URL.fullmatch(value))),
)

# Each key with what it accepts and its default. `*` stands for a name that the user chooses.
SETTINGS: dict[str, tuple[Kind, Any]] = {
    "version": (Kind("1 (a newer file needs a newer hctx)", lambda n: type(n) is int and n == 1), 1),
    "profile": (one_of("aggressive", "balanced", "careful"), "balanced"),
    "sandbox.enabled": (SWITCH, True),
    "sandbox.routing": (one_of("advisory", "balanced", "strict"), "balanced"),
    "sandbox.memoryInjection": (one_of("auto", "full", "minimal", "off"), "auto"),
    "sandbox.autoIndexSessionEvents": (SWITCH, True),
    "compression.enabled": (SWITCH, True),
    "compression.paused": (SWITCH, False),
    "compression.pausedProjects": (FOLDERS, []),
    "compression.serveTools": (SERVING, "auto"),
    "compression.foldDefinitions": (SWITCH, True),
    "compression.neverFold.tools": (PATTERNS, []),
    "compression.neverFold.commands": (PATTERNS, []),
    "compression.neverFold.paths": (PATTERNS, []),
    "compression.host": (HOST, "127.0.0.1"),
    "compression.port": (whole_number(1, 65535), 8787),
    "compression.extraHosts": (HOSTS, []),
    "compression.upstreamProxy": (PROXY, ""),
    "memory.retentionDays": (whole_number(1, 36500), 30),
    "memory.maxMegabytes": (whole_number(1, 10_000_000), 2048),
    "memory.keepConversations": (SWITCH, True),
    "memory.searchAllProjects": (SWITCH, False),
    "clients.*.serveTools": (SERVING, None),
    "clients.*.outputCap": (whole_number(2000, 10_000_000), None),
    "clients.*.route": (one_of("auto", "intercept", "base-url"), None),
    "clients.*.foldSubscription": (SWITCH, None),
    "models.*.window": (whole_number(4000, 100_000_000), None),
    "models.*.inputPrice": (PRICE, None),
    "models.*.outputPrice": (PRICE, None),
    "models.*.cacheReadPrice": (PRICE, None),
    "models.*.cacheWritePrice": (PRICE, None),
}
NAMED_SECTIONS = ("clients", "models")
_SECTIONS = {key[:at] for key in SETTINGS for at, letter in enumerate(key) if letter == "."}


class Config:
    """Validated settings. `config["compression.port"]` is the user's value or the default."""

    def __init__(self, written: dict[str, Any] | None = None) -> None:
        self._values: dict[KeyPath, Any] = {}
        self.warnings: list[str] = []
        for path, value in _leaves(written or {}):
            if _pattern(path) in SETTINGS:
                check(path, value)
                self._values[path] = value
            elif path != ("$schema",):
                self.warnings.append(unknown_key(path))

    def __getitem__(self, key: str) -> Any:
        return self._values.get(split_key(key), SETTINGS[key][1])

    def with_values(self, values: dict[str, Any]) -> "Config":
        return Config(_nest(self._values | {split_key(key): value for key, value in values.items()}))

    def for_project(self, project: str) -> "Config":
        """The settings in that project: `compression.paused` is also true if only this project is paused."""
        is_paused = project in self["compression.pausedProjects"]
        return self.with_values({"compression.paused": True}) if is_paused else self

    def named(self, section: str) -> dict[str, dict[str, Any]]:
        """What the user wrote under `clients` or `models`, by name."""
        entries: dict[str, dict[str, Any]] = _nest(self._values).get(section, {})
        return entries

    def as_json(self) -> dict[str, Any]:
        defaults = {split_key(key): default for key, (_, default) in SETTINGS.items() if "*" not in key}
        return _nest(defaults | self._values) | {section: self.named(section) for section in NAMED_SECTIONS}


def load_config() -> Config:
    path = home.config_file()
    try:
        return Config(parse(path.read_bytes()))
    except FileNotFoundError:
        return Config()
    except (HctxError, OSError) as error:
        raise HctxError(f"{path}: {error}") from None


def parse(content: bytes) -> dict[str, Any]:
    try:
        written = json.loads(content) if content.strip() else {}
    except (ValueError, RecursionError):
        import json5  # reads comments too, but takes longer to import than a hook may run

        try:
            written = json5.loads(decode_foreign(content) or "")
        except (ValueError, RecursionError) as error:
            raise HctxError(f"not valid JSON: {error}") from None
    if not isinstance(written, dict):
        raise HctxError("the file must hold one JSON object")
    return written


def split_key(key: str) -> KeyPath:
    """`models.glm-4.7.window` has three parts: a model's name may hold dots."""
    section, _, rest = key.partition(".")
    if section in NAMED_SECTIONS and "." in rest:
        return (section, *rest.rsplit(".", 1))
    return tuple(key.split("."))


def check(path: KeyPath, value: Any) -> None:
    if _pattern(path) not in SETTINGS:
        raise HctxError(unknown_key(path))
    kind, _ = SETTINGS[_pattern(path)]
    if not kind.accepts(value):
        given = "" if kind is PROXY else f", not {_as_typed(value)}"  # a proxy's URL may hold a password
        raise HctxError(f"{'.'.join(path)} must be {kind.description}{given}")


def unknown_key(path: KeyPath) -> str:
    from difflib import get_close_matches

    key = ".".join(path)
    known = [setting.replace("*", path[1] if len(path) > 1 else "NAME") for setting in SETTINGS]
    # A key is as often put in the wrong section as misspelt.
    spellings = {setting.rpartition(".")[2].lower(): setting for setting in known}
    spellings |= {setting.lower(): setting for setting in known}
    nearest = spellings[get_close_matches(key.lower(), spellings, n=1, cutoff=0)[0]]
    return f"unknown key {key}; the nearest is {nearest}"


def _pattern(path: KeyPath) -> str:
    """The key as `SETTINGS` spells it, such as `models.*.window`."""
    return ".".join((path[0], "*", *path[2:]) if path[0] in NAMED_SECTIONS and len(path) > 1 else path)


def _leaves(section: dict[str, Any], prefix: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    for name, value in section.items():
        path = (*prefix, str(name)) if prefix else split_key(str(name))
        is_section = _pattern(path) in _SECTIONS
        if is_section and not isinstance(value, dict):
            raise HctxError(f"{'.'.join(path)} must be an object, not {_as_typed(value)}")
        if is_section or (isinstance(value, dict) and value and _pattern(path) not in SETTINGS):
            yield from _leaves(value, path)
        else:
            yield path, value


def _nest(values: dict[KeyPath, Any]) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for (*sections, name), value in values.items():
        branch = tree
        for section in sections:
            branch = branch.setdefault(section, {})
        branch[name] = value
    return tree


def _as_typed(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
