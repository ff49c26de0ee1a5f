"""Runs one client behind the proxy, from start to exit."""

import os
import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace

from ca import authority, bundle
from hctx_core import HctxError, home
from hctx_core.causes import cause_of
from hctx_core.clients.client import Recipe
from hctx_core.config import Config
from hctx_core.hooks.notes import LAUNCH_VARIABLE
from hctx_core.proxy.launch import Launch
from hctx_core.proxy.upstream import read_upstream
from launchers import daemon, messages, obstacles
from launchers.client_settings import client_folder, own_hosts, read_settings
from launchers.documents import Handover, hand_over
from launchers.environment import enclosing_launch, relayed_url, route_variables
from launchers.hooks import with_hooks
from launchers.installed import Installed
from launchers.linked_home import linked_home
from launchers.process import command_line, run_client
from launchers.reports import report_from
from launchers.route import choose_route
from launchers.running import running, running_launches
from launchers.supervisor import Supervisor

type Say = Callable[[str], None]


def launch(installed: Installed, arguments: Sequence[str], config: Callable[[], Config], say: Say) -> int:
    """Returns the client's exit code. It reads the config itself: a faulty one must not stop the client."""
    client, recipe = installed.client, installed.recipe
    direct = command_line(installed.program, arguments)
    if arguments and arguments[0] in (*recipe.modelless_commands, "-h", "--help", "--version"):
        return run_client(direct, os.environ)
    started = time.time()
    with ExitStack() as stack:
        try:
            handover, supervisor = _prepare(installed, arguments, config(), stack, say)
        except (HctxError, OSError) as obstacle:
            stack.close()
            say(f"Running {client.name} directly, with nothing folded: {cause_of(obstacle).rstrip('.')}.")
            return run_client(direct, os.environ)
        code = run_client(
            command_line(installed.program, handover.arguments), os.environ | handover.environment
        )
    try:
        outcome = report_from(
            daemon.find_proxy(), "launch", sessions=list(supervisor.sessions), since=started
        )
    except (HctxError, OSError) as error:
        say(f"What was saved is not known: {error}")
    else:
        for line in messages.closing(client, recipe, outcome):
            say(line)
    return code


def with_prompt(recipe: Recipe, arguments: Sequence[str], prompt: str) -> list[str]:
    """Adds a first prompt to the arguments. If they end in `-p`, it becomes that flag's value."""
    if list(arguments[-1:]) in (["-p"], ["--prompt"]):
        return [*arguments, prompt]
    if recipe.prompting is None:
        return list(arguments)
    # Without `--`, a flag that takes several values would take the prompt too.
    return [*arguments, *(recipe.prompting or ["--"]), prompt]


def _prepare(
    installed: Installed, arguments: Sequence[str], config: Config, stack: ExitStack, say: Say
) -> tuple[Handover, Supervisor]:
    """Starts the proxy and builds the client's settings. `stack` cleans up when the run ends."""
    client, recipe = installed.client, installed.recipe
    settings = read_settings(recipe, arguments, os.environ)
    obstacles.check_settings(recipe, settings)
    environment, ca = settings.environment, authority.load() or authority.ensure(own_hosts(config))
    folder = stack.enter_context(running(client.id))
    proxy, _ = daemon.start(config, may_move=True, say=say)
    url = proxy.record.url
    upstream = read_upstream(environment, url, config["compression.upstreamProxy"])
    obstacles.check_chain(upstream)

    route = choose_route(client, recipe, settings, config, ca, url)
    roots = bundle.upstream_roots(environment, ca)
    this = Launch(
        secrets.token_hex(16),
        client.id,
        "" if set(recipe.serving_commands) & set(arguments) else home.project_of("."),
        tuple(route.hosts),
        replace(upstream, roots=str(roots)),
        enclosing_launch(environment),
        pid=0 if recipe.documents else os.getpid(),
        other_projects=_projects_named_in(arguments),
    )
    moved = {key: relayed_url(target, this, url) for key, target in route.moved.items()}
    variables = route_variables(this, url, bundle.client_bundle(roots, ca) if route.hosts else None)
    variables |= {key[1]: moved.pop(key) for key in list(moved) if key[0] == "env"}
    recipe, for_hooks = with_hooks(client.id, recipe, folder)
    variables |= for_hooks | {LAUNCH_VARIABLE: this.session}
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


def _projects_named_in(arguments: Sequence[str]) -> tuple[str, ...]:
    """Any folder in the arguments may be where the client will work. Its requests later show which one."""
    # `DIR`, `--dir=DIR` and `-CDIR`
    values = {value for each in arguments for value in (each, each.partition("=")[2], each[2:])}
    folders = filter(os.path.isdir, map(os.path.expanduser, values))
    return tuple(sorted({home.project_of(folder) for folder in folders}))
