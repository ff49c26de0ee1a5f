"""Who sent a request, from its launch and its headers, and whether we may rewrite it."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Literal

from mitmproxy import connection, http

from hctx_addons import bodies
from hctx_addons.control import is_for_control
from hctx_addons.engine import Caller
from hctx_addons.engine.wire.body import members
from hctx_addons.guard import from_web_page
from hctx_addons.launches import is_by_a_program, registered_for
from hctx_addons.peers import is_the_users
from hctx_core import SERVER_NAME
from hctx_core.clients import CLIENTS, Client, find_client, folds_subscription
from hctx_core.clients.hosts import is_within
from hctx_core.config import Config
from hctx_core.hooks import notes
from hctx_core.hooks.dialects import DIALECTS
from hctx_core.index.projects import OTHER_ACCOUNT

SIGNED = "the request is signed over its body"
FROM_A_PAGE = "the request came from a web page"

_SIGNATURE_HEADER = re.compile(
    r"content-md5|(?:content-|repr-)?digest|x-amz-content-sha256|cosy-key|(?:.*-)?sign(?:ature)?"
)
_SIGNATURE_SCHEME = re.compile(r"(?i)\S*(?:hmac|signature)|bearer cosy\.")
_SESSION_HEADERS = (*(header for client in CLIENTS for header in client.session_headers), "session_id")
_SUBAGENT_HEADERS = tuple(header for client in CLIENTS for header in client.subagent_headers)
_WITH_SUBSCRIPTION = tuple(client for client in CLIENTS if client.subscription)
_PLAIN = re.compile(r"[\w.:-]{0,80}", re.ASCII)
_CALLER = "hctx.caller"


def caller_of(flow: http.HTTPFlow) -> Caller:
    caller: Caller = flow.metadata[_CALLER]
    return caller


def client_of(request: http.Request) -> Client | None:
    return _client_named(request.headers.get("user-agent", ""))


@lru_cache(maxsize=64)
def _client_named(agent: str) -> Client | None:
    return next(
        (client for client in CLIENTS if client.user_agent and re.match(client.user_agent, agent)), None
    )


class Callers:
    def __init__(self, config: Callable[[], Config]) -> None:
        self._config = config
        self._is_the_users: dict[str, bool] = {}  # for each connection

    def client_disconnected(self, client: connection.Client) -> None:
        self._is_the_users.pop(client.id, None)

    async def _is_a_strangers(self, flow: http.HTTPFlow) -> bool:
        client = flow.client_conn
        if flow.response or flow.request.method != "POST" or is_for_control(flow):
            return False  # we store nothing of such a request, so its sender does not matter
        if (known := self._is_the_users.get(client.id)) is None:
            known = self._is_the_users[client.id] = await asyncio.to_thread(is_the_users, client)
        return not known

    async def requestheaders(self, flow: http.HTTPFlow) -> None:
        request, headers, config = flow.request, flow.request.headers, self._config()
        client, plan_of = client_of(request), _whose_subscription(request)
        caller = Caller(
            client=client.id if client else _plain(headers.get("user-agent", "")),
            session=_plain(next(filter(None, map(headers.get, _SESSION_HEADERS)), "")),
            untouched=_why_untouched(headers, plan_of, config),
            compacting=headers.get("x-claude-code-request-class") == "compaction"
            or '"compaction"' in headers.get("x-codex-turn-metadata", ""),
            subscription=plan_of is not None or "chatgpt-account-id" in headers,
            may_serve=not (
                _was_given_our_server(flow)
                or is_by_a_program(flow)
                or any(name in headers for name in _SUBAGENT_HEADERS)
            ),
            anthropic_key="x-api-key" in headers,
            window=1_000_000 if "context-1m" in headers.get("anthropic-beta", "") else None,
        )
        if registered := registered_for(flow):
            launch = registered.launch
            client_id = client.id if client else launch.client
            # A client that names its session only to its hooks is labelled as they have noted it.
            noted = notes.session_of_launch(launch.session, client_id)
            session = caller.session or _plain(noted.read()) or launch.session
            caller = replace(
                caller,
                client=client_id,
                project=launch.project,
                session=session,
                other_projects=launch.other_projects,
            )
            registered.sessions.add(session)
        elif await self._is_a_strangers(flow):  # anyone can name the user's folder or session
            caller = replace(
                caller, project=OTHER_ACCOUNT, session=caller.session and f"other:{caller.session}"
            )
        flow.metadata[_CALLER] = replace(caller, shrinks=_left_by_hooks(caller, config))

    def request(self, flow: http.HTTPFlow) -> None:
        if _is_signed_within(flow.request):
            flow.metadata[_CALLER] = replace(caller_of(flow), untouched=SIGNED)
        self._note_deferred_tool(flow)

    def _note_deferred_tool(self, flow: http.HTTPFlow) -> None:
        """A client that loads tools on demand declares none of ours, but names our server once connected."""
        client = _launched_client(flow)
        if not (client and client.tool_search and caller_of(flow).client == client.id):
            return
        with suppress(ValueError):
            if client.deferred_sign.encode() in bodies.of_request(flow.request):
                tool = f"mcp__{SERVER_NAME}__decompress"
                flow.metadata[_CALLER] = replace(
                    caller_of(flow), deferred_tool=tool, deferred_via=client.tool_search
                )


def _left_by_hooks(caller: Caller, config: Config) -> Literal["", "failures", "all"]:
    """Shrinking belongs to the hooks, so it is on only in a session that they have seen."""
    dialect = DIALECTS.get(caller.client)
    is_wanted = config["sandbox.routing"] != "advisory"
    if not (dialect and is_wanted and notes.folder_of(caller.session).read()):
        return ""
    return "failures" if dialect.replaces else "all"


def _was_given_our_server(flow: http.HTTPFlow) -> bool:
    """Whether its launch added our MCP server. A request that still lacks our tools is not to have them."""
    client = _launched_client(flow)
    return bool(client and client.recipe and client.recipe.documents)


def _launched_client(flow: http.HTTPFlow) -> Client | None:
    registered = registered_for(flow)
    return find_client(registered.launch.client) if registered else None


def _whose_subscription(request: http.Request) -> Client | None:
    token = request.headers.get("authorization", "").removeprefix("Bearer ")
    for client in _WITH_SUBSCRIPTION:
        plan = client.subscription
        if plan and (
            is_within(request.host, plan.hosts) or (plan.token_prefix and token.startswith(plan.token_prefix))
        ):
            return client
    return None


def _is_signed_within(request: http.Request) -> bool:
    """A subscription's request may carry a hash of its body in its instructions. We never recompute it."""
    plan = (client := _whose_subscription(request)) and client.subscription
    if not (plan and plan.signature):
        return False
    try:
        content = bodies.of_request(request)
        return bool(re.search(plan.signature.encode(), members(content).get("system", b"")))
    except (ValueError, RecursionError):
        return False


def _why_untouched(headers: http.Headers, plan_of: Client | None, config: Config) -> str:
    if _SIGNATURE_SCHEME.match(headers.get("authorization", "")) or any(
        _SIGNATURE_HEADER.fullmatch(name.lower()) for name in headers
    ):
        return SIGNED
    if plan_of and not folds_subscription(plan_of, config):
        return f"clients.{plan_of.id}.foldSubscription is not true"
    return FROM_A_PAGE if from_web_page(headers) else ""


def _plain(text: str) -> str:
    found = _PLAIN.match(text)
    return found[0] if found else ""
