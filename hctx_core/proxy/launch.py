"""What a launch tells the proxy. It is kept in memory only, and the launch repeats it after a restart.

The client names its launch in each request: as the password of our proxy, or in the path of its base URL.
"""

import hashlib
from dataclasses import dataclass

from hctx_core.proxy.upstream import Upstream

PROXY_USER = "hctx"
PATH_PREFIX = "/launch/"
UNNAMED_SESSION = "launch-"


@dataclass(frozen=True)
class Launch:
    id: str  # random, so that nobody else can borrow this shell's proxy
    client: str
    project: str
    hosts: tuple[str, ...]  # to decrypt
    upstream: Upstream
    parent: str = ""  # the launch whose agent started this one; only that knows the user's own upstream proxy
    pid: int = 0  # the agent's, if the proxy serves it our tools: programs that it runs must not get them
    other_projects: tuple[str, ...] = ()  # that its arguments name, as in `-C ../shop`

    @property
    def session(self) -> str:
        """The label for requests that name no session of their own."""
        return f"{UNNAMED_SESSION}{hashlib.sha256(self.id.encode()).hexdigest()[:12]}"
