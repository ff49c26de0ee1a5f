"""How long a search takes inside a long conversation that goes through the proxy. Linux only.

That is more work than a search of stored files: hits are labelled with their steps, the conversation's own
come first, and those that the agent still sees are left out. The peer gets the same tool outputs as one file.
Run it where the network is only loopback, as `scripts/bench live` does.
"""

import asyncio
import json
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from conversations import Conversation
from mcp_servers import Server, options
from proxies import start_hctx
from proxy_wait import PLAIN, Route, processor_seconds_once_idle, start_provider
from tools_speed import QUERIES, THINKING_SECONDS, show_medians, timed

STEPS, ROUNDS, PORT = 400, 5, 8787
RULES = {
    "no deny rules": [],
    "four deny rules": ["Read(./.env)", "Read(./.env.*)", "Read(./secrets/**)", "Read(~/.ssh/**)"],
}


async def searches(server, kind, go_on):
    """In a new process, which stays under the peer's limit on searches. A step comes before each."""
    async with server.started() as call:
        await call("ctx_index", content="warm up", source="warm-up")
        for query in QUERIES[kind]:
            go_on()
            await asyncio.sleep(THINKING_SECONDS)
            yield await timed(call, "ctx_search", queries=[query])
        # A server that did not know its conversation would have had less to do.
        answer = await call("ctx_search", queries=[query])
        assert server.is_peer or ("[step " in answer and "another conversation" not in answer), answer


async def measure(servers, route, proxy):
    talk, outputs = Conversation("live", servers["hctx"].project), []

    def go_on():
        talk.step()
        route.send(talk.body())

    for _ in range(STEPS):
        go_on()
        outputs.append(talk.last.get("content", ""))
    processor_seconds_once_idle(proxy)
    if peer := servers.get("peer"):
        (file := peer.project / "outputs.txt").write_text("\n\n".join(outputs), encoding="utf-8")
        async with peer.started() as call:
            await call("ctx_index", path=str(file))
    print(f"{STEPS} steps, with {sum(map(len, outputs)) / 1e6:.1f} MB of output. Median milliseconds:")
    for name, rules in RULES.items():
        for server in servers.values():
            (server.home / ".claude/settings.json").write_text(json.dumps({"permissions": {"deny": rules}}))
        for kind in ("common words", "a question"):
            times = defaultdict(list)
            for _ in range(ROUNDS):
                for who, server in servers.items():
                    times[who] += [taken async for taken in searches(server, kind, go_on)]
            show_medians(f"{kind}, {name}", times)


def main():
    commands = options(__doc__).servers
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        servers = {who: Server(command, folder / who) for who, command in commands.items()}
        start_provider(folder)
        proxy = start_hctx(stack, PORT, servers["hctx"].home)
        asyncio.run(measure(servers, Route(PORT, f"/bili/http://127.0.0.1:{PLAIN}"), proxy))


if __name__ == "__main__":
    main()
