"""Reading how a client is configured: its files, its environment and its command line, as one tree."""

import io
import os
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from hctx_core import HctxError
from hctx_core.clients import CLIENTS
from hctx_core.clients.client import Document, Files, Key, Recipe
from hctx_core.clients.hosts import is_domain
from hctx_core.config import Config, parse
from hctx_core.editing import document as editing
from hctx_core.editing.tree import wrapped
from hctx_core.text import decode_foreign

type Tree = dict[str, Any]


@dataclass(frozen=True)
class ClientSettings:
    user: Tree
    # Kept apart because the client may distrust a repository's settings. We never route by them.
    project: Tree

    @property
    def environment(self) -> dict[str, str]:
        return {name: str(value) for name, value in self.user["env"].items() if value is not None}

    def is_set(self, key: Key) -> bool:
        values = (value for tree in (self.user, self.project) for _, value in find(tree, key))
        return any(str(value).lower() not in ("0", "false") for value in values)


def read_settings(recipe: Recipe, arguments: Sequence[str], environment: Mapping[str, str]) -> ClientSettings:
    files = recipe.files
    folder = client_folder(files, environment)
    user_files = [folder / Path(os.path.expandvars(name)).expanduser() for name in files.user]
    project_files = [
        above / name for above in [*reversed(Path.cwd().parents), Path.cwd()] for name in files.project
    ]

    variables, process = _merge_files([f for f in user_files if f.name == ".env"]), {"env": dict(environment)}
    written = _merge_files([file for file in user_files if file.name != ".env"])
    for document in recipe.documents:
        written = merged(written, given_by_user(document, arguments, environment))
    layers = (variables, process, written) if files.beat_environment else (written, variables, process)
    user = reduce(merged, layers) | {"flags": dict(flags(arguments))}
    return ClientSettings(user, _merge_files([file for file in project_files if file not in user_files]))


def client_folder(files: Files, environment: Mapping[str, str]) -> Path:
    return Path(environment.get(files.folder_variable) or files.folder).expanduser().absolute()


def given_by_user(document: Document, arguments: Sequence[str], environment: Mapping[str, str]) -> Tree:
    """The settings that the user passes in the flag or variable that we need for this document."""
    values = [value for flag, value in flags(arguments) if flag.replace("--config", "-c") == document.name]
    try:
        match document.by:
            case "variable":
                return parse(environment.get(document.name, "").encode())
            case "flag":
                contents = (
                    v.encode() if v.lstrip().startswith("{") else Path(v).read_bytes() for v in values
                )
                return reduce(merged, map(parse, contents), {})
            case "overrides":
                return reduce(merged, map(_override, values), {})
    except (HctxError, OSError) as error:
        raise HctxError(f"{document.name}: {error}") from None
    return {}


def flags(arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each flag with the word after it, which is its value if the flag takes one."""
    for argument, following in zip(arguments, [*arguments[1:], "-"], strict=False):
        if argument == "--":
            return
        if argument.startswith("-"):
            flag, has_value, value = argument.partition("=")
            yield flag, value if has_value else following


def _override(assignment: str) -> Tree:
    with suppress(ValueError):
        return tomllib.loads(assignment)
    key, _, text = assignment.partition("=")  # what is not TOML is taken as a string
    return dict(wrapped(tuple(key.strip().split(".")), text))


def _merge_files(files: list[Path]) -> Tree:
    return reduce(merged, map(_read, files), {})


def _read(file: Path) -> Tree:
    """A file that cannot be read counts as empty. The client will report it."""
    with suppress(OSError, ValueError, HctxError):
        content = file.read_bytes()
        if file.name == ".env":
            from dotenv import dotenv_values  # most launches meet no such file

            return {"env": dotenv_values(stream=io.StringIO(decode_foreign(content)), interpolate=False)}
        if not isinstance(tree := editing.Document(file, content).tree, dict):
            return {}
        if file.suffix == ".yaml":  # Goose takes any of its variables from there too
            return {"env": {name: value for name, value in tree.items() if str(name).isupper()}}
        return {key: value for key, value in tree.items() if key != "env" or isinstance(value, dict)}
    return {}


def merged(weaker: Any, stronger: Any) -> Any:
    if isinstance(weaker, dict) and isinstance(stronger, dict):
        return weaker | {key: merged(weaker.get(key), value) for key, value in stronger.items()}
    if isinstance(weaker, list) and isinstance(stronger, list):
        return [*weaker, *(each for each in stronger if each not in weaker)]
    return stronger


def find(tree: Tree, key: Key) -> list[tuple[Key, Any]]:
    """Every setting that the key matches and that is not empty, under its own exact key."""
    found: list[tuple[Key, Any]] = [((), tree)]
    for part in key:
        wanted = tree.get(part[1:]) if part.startswith("$") else part
        found = [
            ((*path, name), child)
            for path, branch in found
            for name, child in _children(branch)
            if child and (part == "*" or name == wanted)
        ]
    return found


def _children(branch: Any) -> list[tuple[str, Any]]:
    if isinstance(branch, list):
        return [(str(position), child) for position, child in enumerate(branch)]
    return list(branch.items()) if isinstance(branch, dict) else []


def host_of(url: object) -> str:
    with suppress(ValueError):
        parts = urlsplit(str(url))
        if parts.scheme in ("http", "https"):
            return parts.hostname or ""
    return ""


def own_hosts(config: Config) -> list[str]:
    """The model hosts that the user has named, to us or to any client."""
    hosts = set(config["compression.extraHosts"])
    for recipe in (client.recipe for client in CLIENTS if client.recipe):
        with suppress(HctxError):
            user = read_settings(recipe, [], os.environ).user
            hosts |= {host_of(url) for endpoint in recipe.endpoints for _, url in find(user, endpoint.key)}
    return sorted(filter(is_domain, hosts))
