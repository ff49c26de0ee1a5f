"""Checks of the proxy, and of what leads clients to it."""

import json
import urllib.request
from collections.abc import Iterator
from contextlib import nullcontext

from ca import authority, stores
from hctx_cli.doctor.findings import Finding, ok, problem, warning
from hctx_cli.simulator.provider import Provider, serve
from hctx_cli.simulator.scratch_proxy import scratch_proxy
from hctx_core import VERSION, HctxError, home
from hctx_core.config import Config
from hctx_core.proxy.record import RELAY, TOKEN_HEADER, chosen_token, url_of
from launchers import daemon
from launchers.client_settings import own_hosts
from launchers.setup.journal import read_journal
from launchers.setup.service import service_for

_RESTART = "hctx start --restart"
_PROBE = json.dumps({"model": "doctor", "messages": [{"role": "user", "content": "Hello, 你好"}]}).encode()


def port(config: Config) -> Iterator[Finding]:
    url = url_of(config["compression.host"], config["compression.port"])
    clients = ", ".join(read_journal().clients("base URL"))
    if not (proxy := daemon.find_proxy()):
        chosen_token(config["compression.host"])
        try:
            daemon.check_can_listen(config)
        except HctxError as error:
            cause, _, advice = str(error).partition(". ")
            moves = warning(f"{cause}; `hctx launch` takes a free port", advice)
            yield problem(cause, advice) if clients else moves
            return
        if clients:
            yield problem(f"the proxy is not running, and base URLs lead to it: {clients}", "hctx start")
        else:
            yield ok(f"{url} is free; `hctx launch` starts the proxy there")
    elif not (health := proxy.health()):
        yield problem(f"the proxy (pid {proxy.record.pid}) does not answer", _RESTART)
    elif health["version"] == VERSION and daemon.has_given_way(proxy, config):
        moved = f"the proxy is running on {proxy.record.url}, since another program holds {url}"
        fix = "hctx config set compression.port PORT, and set those clients up again"
        yield problem(f"{moved}, where base URLs lead: {clients}", fix) if clients else ok(moved)
    elif (health["version"], proxy.record.url) != (VERSION, url):
        yield warning(f"{health['version']} runs on {proxy.record.url}, not {VERSION} on {url}", _RESTART)
    else:
        yield ok(f"the proxy is running on {url} (pid {proxy.record.pid})")


def request(_: Config) -> Iterator[Finding]:
    """Sends a token count through the proxy: it is relayed like any request, but gets no ledger row."""
    running, provider = daemon.find_proxy(), Provider()
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with nullcontext(running) if running else scratch_proxy() as proxy, serve(provider) as target:
            url = f"{proxy.record.url}{RELAY}{target}/v1/messages/count_tokens"
            headers = {"Content-Type": "application/json", TOKEN_HEADER: proxy.record.token}
            with direct.open(urllib.request.Request(url, _PROBE, headers), timeout=15) as reply:
                answer = reply.read()
    except (HctxError, OSError) as error:
        yield problem(f"no answer through the proxy: {error}", f"{_RESTART}, and see {home.log_file()}")
        return
    if [(each.raw, each.sent) for each in provider.received] == [(_PROBE, answer)]:
        yield ok(f"went through {'the' if running else 'a temporary'} proxy to a stand-in provider, and back")
    else:
        yield problem("the request or its answer was changed on the way", "hctx doctor --report")


def login_service(_: Config) -> Iterator[Finding]:
    service, fix = service_for(), "hctx service install"
    if service.is_current():
        yield ok(f"a {service.kind} is installed")
    elif service.is_installed():
        yield warning(f"the {service.kind} was edited, or is another installation's", fix)
    elif clients := ", ".join(read_journal().clients("base URL")):
        yield problem(f"nothing starts the proxy at login, and base URLs lead to it: {clients}", fix)


def certificate_authority(config: Config) -> Iterator[Finding]:
    fix = "hctx ca rotate"
    try:
        found = authority.load()
    except HctxError:
        yield problem(f"{authority.key_file()} is damaged", fix)
        return
    if not found:
        yield ok("none yet; it is made when first needed")
    elif found.expired:
        yield problem("it has expired", fix)
    else:
        trusting = ", ".join(store.name for store in stores.trusting(found))
        yield ok(f"trusted by {trusting}" if trusting else "in no trust store, which a launch does not need")
        if outside := [host for host in own_hosts(config) if not found.covers(host)]:
            yield warning(f"it cannot vouch for your hosts {', '.join(outside)}", fix)
