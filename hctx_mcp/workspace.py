"""Whom a server works for: the client, its project and its session."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from hctx_core import home
from hctx_core.clients import DEFAULT_OUTPUT_CAP, find_client
from hctx_core.config import Config
from hctx_core.index.originals import Holder
from hctx_core.rules.hosts import policy_of
from hctx_core.rules.policy import Policy
from hctx_mcp.afterwards import Indexer
from hctx_mcp.meter import Meter
from hctx_mcp.project_folder import named_folder
from hctx_mcp.sandbox.jobs import Jobs


@dataclass(frozen=True)
class Workspace:
    client: str
    folder: Path  # where code runs and relative paths start
    root: Path  # of the project
    project: str
    session: str
    current_config: Callable[[], Config]
    folder_is_a_guess: bool = False  # nobody named it: it is only where we were started
    session_is_certain: bool = False  # a hook has named it
    started: float = field(default_factory=time.time)
    jobs: Jobs = field(default_factory=Jobs)
    meter: Meter = field(default_factory=Meter)
    indexer: Indexer = field(default_factory=Indexer)

    @classmethod
    def of(cls, client: str, config: Callable[[], Config], folder: Path | None = None) -> "Workspace":
        known = find_client(client)
        named = named_folder(client, folder)
        folder = named or Path().resolve()
        told = known and os.environ.get(known.session_variable)
        session = told or cls.made_up_prefix(client) + os.urandom(6).hex()
        root, project = home.project_root(folder), home.project_of(folder)
        return cls(client, folder, root, project, session, config, folder_is_a_guess=not named)

    @staticmethod
    def made_up_prefix(client: str) -> str:
        """How the name of a session starts that the client has not told us."""
        return f"{client or 'mcp'}:"

    def settled_in(self, folder: Path) -> "Workspace":
        root, project = home.project_root(folder), home.project_of(folder)
        return replace(self, folder=folder, root=root, project=project, folder_is_a_guess=False)

    @property
    def config(self) -> Config:
        return self.current_config()

    @property
    def output_cap(self) -> int:
        known = find_client(self.client)
        written = self.config.named("clients").get(self.client, {}).get("outputCap")
        return int(written or (known.output_cap if known else DEFAULT_OUTPUT_CAP))

    def policy(self) -> Policy:
        return policy_of(self.client, self.root, self.folder)

    def holder(self, source: str = "") -> Holder:
        return Holder(self.project, self.session, "sandbox/content", source)

    def path(self, written: str) -> Path:
        return self.folder / os.path.expanduser(written)  # noqa: PTH111 (Path.expanduser raises on `~name`)
