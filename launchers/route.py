"""Deciding how a client's requests reach the proxy: by a base URL, by interception, or some each way."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit

from ca.authority import Authority
from hctx_core.clients import Client, folds_subscription
from hctx_core.clients.client import Endpoint, Key, Recipe
from hctx_core.clients.hosts import is_domain
from hctx_core.config import Config
from hctx_core.proxy.record import RELAY, is_loopback
from launchers.client_settings import ClientSettings, find, host_of


@dataclass
class Route:
    moved: dict[Key, str] = field(default_factory=dict)  # base URLs to put the proxy in front of
    hosts: list[str] = field(default_factory=list)  # to intercept; with none, the client gets no HTTPS_PROXY
    own_endpoint: bool = False
    notes: list[str] = field(default_factory=list)


def choose_route(
    client: Client,
    recipe: Recipe,
    settings: ClientSettings,
    config: Config,
    authority: Authority,
    proxy_url: str,
) -> Route:
    forced = config.named("clients").get(client.id, {}).get("route", "auto")
    prefers_interception = forced == "intercept" or (forced == "auto" and recipe.prefers_interception)
    # Overriding a base URL is safe only if it is certain to be the one that the client would use.
    certain = not any(settings.is_set(("flags", flag)) for flag in recipe.files.choosing_flags)
    if forced == "auto" and _would_be_signed(client, settings) and folds_subscription(client, config):
        forced = "base-url"
    route, settled = Route(), False
    for endpoint in recipe.endpoints:
        by_project = dict(find(settings.project, endpoint.key))
        by_user = dict(find(settings.user, endpoint.key))
        route.own_endpoint |= bool(by_user or by_project)
        if not (by_user or by_project) and _default_applies(endpoint, settings, forced):
            by_user = {endpoint.key: endpoint.default}
        for key, written in [*by_user.items(), *by_project.items()]:
            if not (host := host_of(url := _without_relay(written))):
                continue
            # A password must stay off the command line, and a key with a dot in it cannot be written there.
            expressible = "@" not in url and "." not in "".join(key)
            movable = endpoint.movable and certain and expressible and key not in by_project
            interceptable = url.startswith("https:") and authority.covers(host)
            if movable and not (prefers_interception and interceptable):
                route.moved[key] = url
                settled = "*" not in endpoint.key and not recipe.prefers_interception
            elif interceptable:
                route.hosts.append(host)
            elif url == written:
                route.notes.append(_out_of_reach(url, key in by_project, proxy_url))
        if "*" not in endpoint.key and (by_user or by_project):
            break
    if not settled:
        usual = client.all_hosts if folds_subscription(client, config) else client.hosts
        route.hosts += [
            host for host in (*usual, *config["compression.extraHosts"]) if authority.covers(host)
        ]
    for waiver in recipe.waivers:
        if settings.is_set(waiver.obstacle):
            route.hosts += filter(authority.covers, waiver.hosts)
    return route


def _would_be_signed(client: Client, settings: ClientSettings) -> bool:
    plan = client.subscription
    return bool(plan and plan.signature and any(map(settings.is_set, plan.signs)))


def _default_applies(endpoint: Endpoint, settings: ClientSettings, forced: str) -> bool:
    if forced == "auto" and endpoint.default_if:
        key, value = endpoint.default_if
        return find(settings.user, key) == [(key, value)] and not find(settings.project, key)
    return forced == "base-url" and bool(endpoint.default)


def _without_relay(written: object) -> str:
    """Strips our address from a base URL. The user or an enclosing launch may have put it there."""
    url = str(written)
    inner = url.partition(RELAY)[2]
    return inner[inner.find("http") :] if inner and is_loopback(host_of(url)) else url


def _out_of_reach(url: str, by_project: bool, proxy_url: str) -> str:
    host = host_of(url)
    fix = f"put {proxy_url}{RELAY} in front of that base URL"
    if urlsplit(url).scheme == "https" and is_domain(host):
        fix = "run `hctx ca rotate`"
        if by_project:
            fix = f"add it to compression.extraHosts and {fix}"
    return f"Requests to {host} will not be folded. To fold them, {fix}."
