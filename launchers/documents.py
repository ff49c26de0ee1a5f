"""Handing a client its settings for one run, by whichever means its recipe names."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hctx_core import home
from hctx_core.clients.client import Document, Key, Recipe
from hctx_core.editing.tree import wrapped
from launchers.client_settings import Tree, flags, given_by_user, merged
from launchers.slots import filled_for


@dataclass
class Handover:
    arguments: list[str]  # the whole command line, after the program
    environment: dict[str, str]  # to add to the user's
    home_files: dict[str, bytes] = field(default_factory=dict)


def hand_over(
    client_id: str,
    recipe: Recipe,
    arguments: Sequence[str],
    inherited: Mapping[str, str],
    variables: dict[str, str],
    overrides: dict[Key, str],
    folder: Path,
) -> Handover:
    """`variables` and `overrides` lead the client to the proxy. `folder` holds files until the run ends."""
    handover = Handover([], dict(variables))
    ours = [argument for argument in recipe.arguments if argument not in arguments]
    theirs = list(arguments)
    for position, document in enumerate(_applying(client_id, recipe, arguments, variables)):
        content: Any = document.content
        for key, value in overrides.items() if position == 0 else ():
            content = merged(content, wrapped(key, value))
        match document.by:
            case "flag":
                file = folder / f"{document.name.lstrip('-')}.json"
                home.write_private(
                    file, _json(merged(given_by_user(document, arguments, inherited), content))
                )
                ours.append(f"{document.name}={file}")
                theirs = _without(document, theirs)
            case "variable":
                both = merged(given_by_user(document, arguments, inherited), content)
                handover.environment[document.name] = json.dumps(both)
            case "overrides":
                ours += [part for setting in _assignments(content) for part in (document.name, setting)]
            case "home":
                handover.home_files[document.name] = (
                    content.encode() if isinstance(content, str) else _json(content)
                )
    at = [*theirs, "--"].index("--") if recipe.arguments_last else 0
    handover.arguments = [*theirs[:at], *ours, *theirs[at:]]
    return handover


def _applying(
    client_id: str, recipe: Recipe, arguments: Sequence[str], variables: dict[str, str]
) -> list[Document]:
    """The documents that apply to this run, merged by name and with their slots filled."""
    given = dict(flags(arguments))
    by_name: dict[str, Document] = {}
    for document in recipe.documents:
        if not document.only_with or any(flag in given for flag in document.only_with):
            earlier = by_name[document.name].content if document.name in by_name else None
            by_name[document.name] = document._replace(
                content=merged(earlier, filled_for(client_id, document.content, variables))
            )
    return list(by_name.values())


def _without(document: Document, arguments: list[str]) -> list[str]:
    """Drops the user's use of the flag. Its value is merged into ours, since most clients read only one."""
    kept: list[str] = []
    rest = iter(arguments)
    for argument in rest:
        if argument == "--":
            return [*kept, argument, *rest]
        if argument == document.name:
            next(rest, None)
        elif not argument.startswith(f"{document.name}="):
            kept.append(argument)
    return kept


def _json(content: Tree) -> bytes:
    return json.dumps(content, indent=2).encode()


def _assignments(tree: Tree, prefix: str = "") -> list[str]:
    """One `a.b=value` per leaf, so that no table of the user's is replaced. The JSON is valid TOML."""
    return [
        assignment
        for key, value in tree.items()
        for assignment in (
            _assignments(value, f"{prefix}{key}.")
            if isinstance(value, dict)
            else [f"{prefix}{key}={json.dumps(value, ensure_ascii=False)}"]
        )
    ]
