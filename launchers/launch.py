"""Runs one client behind the proxy, from start to exit."""

import os
import secrets
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from difflib import get_close_matches

from peewee import PeeweeException

from ca import authority, bundle
from hctx_core import HctxError, home
from hctx_core.clients import CLIENTS, Client
from hctx_core.clients.client import Recipe
from hctx_core.config import Config
from hctx_core.launch import Launch
from hctx_core.upstream import read_upstream
from launchers import daemon, messages, obstacles
from launchers.client_settings import client_folder, own_hosts, read_settings
from launchers.documents import Handover, hand_over
from launchers.environment import enclosing_launch, relayed_url, route_variables
from launchers.linked_home import linked_home
from launchers.process import command_line, run_client
from launchers.route import choose_route
from launchers.running import running, running_launches
from launchers.supervisor import Supervisor

type Say = Callable[[str], None]


@dataclass(frozen=True)
class Installed:
    client: Client
    recipe: Recipe
    program: str


def find_installed(name: str) -> Installed:
    launchable = [(client, client.recipe) for client in CLIENTS if client.recipe]
    named = [(client, recipe) for client, recipe in launchable if name in (client.id, *client.aliases)]
    if not named:
        ids = [client.id for client, _ in launchable]
        nearest = get_close_matches(name, ids, n=1, cutoff=0)[0]
        raise HctxError(
            f"There is no client {name!r} to launch; the nearest is {nearest}. All: {', '.join(ids)}"
        )
    for client, recipe in named:
        if program := next(filter(None, map(shutil.which, recipe.programs)), None):
            return Installed(client, recipe, program)
    ways = "; or ".join(recipe.install for _, recipe in named)
    raise HctxError(
        f"{named[0][0].name} is not on PATH (as {named[0][1].programs[0]}). To install it: {ways}"
    )


def launch(installed: Installed, arguments: Sequence[str], config: Config, say: Say) -> int:
    """Returns the client's exit code."""
    client, recipe = installed.client, installed.recipe
    direct = command_line(installed.program, arguments)
    if arguments and arguments[0] in (*recipe.modelless_commands, "-h", "--help", "--version"):
        return run_client(direct, os.environ)
    started = time.time()
    with ExitStack() as stack:
        try:
            handover, supervisor = _prepare(installed, arguments, config, stack, say)
        except (HctxError, OSError) as obstacle:
            stack.close()
            say(f"Running {client.name} directly, with nothing folded: {str(obstacle).rstrip('.')}.")
            return run_client(direct, os.environ)
        code = run_client(
            command_line(installed.program, handover.arguments), os.environ | handover.environment
        )
    try:
        for line in messages.closing(client, recipe, supervisor.sessions, started):
            say(line)
    except (HctxError, OSError, PeeweeException) as error:
        say(f"What was saved is not known, because the index cannot be read: {error}")
    return code


def _prepare(
    installed: Installed, arguments: Sequence[str], config: Config, stack: ExitStack, say: Say
) -> tuple[Handover, Supervisor]:
    """Whatever lasts for the run goes on the stack."""
    client, recipe = installed.client, installed.recipe
    settings = read_settings(recipe, arguments, os.environ)
    obstacles.check_settings(recipe, settings)
    environment, ca = settings.environment, authority.load() or authority.ensure(own_hosts(config))
    folder = stack.enter_context(running(client.id))
    proxy, _ = daemon.start(config)
    url = proxy.record.url
    upstream = read_upstream(environment, url, config["compression.upstreamProxy"])
    obstacles.check_chain(upstream)

    route = choose_route(client, recipe, settings, config, ca, url)
    this = Launch(
        secrets.token_hex(16),
        client.id,
        home.project_of("."),
        tuple(route.hosts),
        replace(upstream, roots=str(bundle.upstream_roots(environment, ca))),
        enclosing_launch(environment),
    )
    moved = {key: relayed_url(target, this, url) for key, target in route.moved.items()}
    variables = route_variables(this, url, bundle.client_bundle(environment, ca) if route.hosts else None)
    variables |= {key[1]: moved.pop(key) for key in list(moved) if key[0] == "env"}
    handover = hand_over(client.id, recipe, arguments, os.environ, variables, moved, folder)
    if handover.home_files:
        stand_in = home.state_folder() / "clients" / client.id / "home"

        def is_shared() -> bool:
            return any(other.stem == client.id and other != folder for other in running_launches())

        real = client_folder(recipe.files, os.environ)
        if real != stand_in:  # else a launch around this one has set it up
            stack.enter_context(linked_home(real, stand_in, handover.home_files, is_shared))
        handover.environment[recipe.files.folder_variable] = str(stand_in)
    supervisor = stack.enter_context(Supervisor(this, proxy, folder))
    for line in messages.opening(client, recipe, settings, route, config):
        say(line)
    return handover, supervisor
