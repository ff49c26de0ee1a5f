"""Finding the program that a name stands for."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from hctx_core import HctxError
from hctx_core.clients import CLIENTS, Client, clients_named
from hctx_core.clients.client import Recipe
from hctx_core.clients.terminal import any_command
from launchers.editors import settings_files


@dataclass(frozen=True)
class Installed:
    client: Client
    recipe: Recipe
    program: str


def program_of(client: Client) -> str | None:
    return next(filter(None, map(shutil.which, client.recipe.programs if client.recipe else ())), None)


def is_installed(client: Client) -> bool:
    if any(settings_files(client)):  # an editor's extension brings its own copy
        return True
    return bool(program_of(client)) or (client.setup.desktop and client.setup.folder.path().is_dir())


def likeliest_edition(name: str) -> Client:
    """The one that a launch would run, or the first if none is installed."""
    named = clients_named(name)
    return next(filter(program_of, named), named[0])


def find_installed(name: str) -> Installed:
    try:
        named = clients_named(name)
    except HctxError as error:
        raise HctxError(f"{error} For any other program: hctx launch -- {name}") from None
    for client in named:
        if client.recipe and (program := program_of(client)):
            return Installed(client, client.recipe, program)
    if not (recipes := [client.recipe for client in named if client.recipe]):
        raise HctxError(f"{named[0].name} has no command to launch. Run: hctx setup {name}")
    ways = "; or ".join(recipe.install for recipe in recipes)
    raise HctxError(f"{named[0].name} is not on PATH (as {recipes[0].programs[0]}). To install it: {ways}")


def find_command(name: str) -> Installed:
    """A path to a known client's program still gets that client's recipe."""
    if not (program := shutil.which(name)):
        if Path(name).name == name:
            raise HctxError(f"{name} is not a program on PATH")
        raise HctxError(f"{name} {'is not executable' if Path(name).exists() else 'does not exist'}")
    known = (client for client in CLIENTS if client.recipe and Path(program).stem in client.recipe.programs)
    client = next(known, any_command(program))
    assert client.recipe
    return Installed(client, client.recipe, program)
