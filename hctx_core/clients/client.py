"""What the catalogue can say about a client.

A `Key` is a path into everything the client is configured by: its files merged into one tree, with its
environment under `env` and its command line under `flags`. In a key, `*` is any name or list position, and
`$name` is the value of the top-level setting of that name.
"""

from enum import Enum, auto
from typing import Any, Literal, NamedTuple

from hctx_core.clients.setup import Setup

# For a client that documents no limit: under the 10 KB of the strictest one known, for ASCII text.
DEFAULT_OUTPUT_CAP = 9_000

type Key = tuple[str, ...]


class Slot(Enum):
    """A place in a document that the launch fills in."""

    SERVER_PROGRAM = auto()
    SERVER_ARGUMENTS = auto()
    SERVER_COMMAND = auto()  # the program and its arguments as one list
    SERVER_ENVIRONMENT = auto()
    SERVER_ENVIRONMENT_AND_NAMES = auto()  # with `$NAME` for each variable that the server needs and is set
    CLIENT_ENVIRONMENT = auto()  # the variables that the launch sets
    HOOKS = auto()


class Document(NamedTuple):
    """Settings that a client takes for one run. MCP servers, approvals and hooks all travel in these.

    Documents of one name are merged.

    `by` says how the client gets it, and so what `name` is:
    - flag: a flag that names a JSON file. The user's own file for that flag is merged in.
    - variable: an environment variable that holds JSON. The user's own value is merged in.
    - overrides: a flag that is repeated for each setting, as in `-c key=value`.
    - home: a path in a stand-in for the client's folder, in which all else links to the real one.
    """

    by: Literal["flag", "variable", "overrides", "home"]
    name: str
    content: dict[str, Any] | str
    only_with: tuple[str, ...] = ()  # if given, it applies only when the user passes one of these flags


class Endpoint(NamedTuple):
    """A setting that holds a base URL. Of those with no `*`, the first one that is set is the one in use."""

    key: Key
    movable: bool = True  # whether a launch can override it: in the environment, or in its first document
    default: str = ""
    default_if: tuple[Key, str] | None = None  # the default applies only if this setting has this value


class Files(NamedTuple):
    """Where a client keeps its settings, the weakest file first."""

    folder: str = "~"
    folder_variable: str = ""
    user: tuple[str, ...] = ()  # in the folder
    project: tuple[str, ...] = ()  # in the working directory or above it
    beat_environment: bool = False  # whether `env` in a file wins over the process's own
    choosing_flags: tuple[str, ...] = ()  # with one of these, it reads other files than those above


class Subscription(NamedTuple):
    """A login whose plan is not billed by the token."""

    name: str
    folded: bool  # by default; `clients.ID.foldSubscription` overrides it
    hosts: tuple[str, ...] = ()  # that serve only this plan
    token_prefix: str = ""  # of its bearer tokens, where it shares a host with keys
    signs: tuple[Key, ...] = ()  # settings that show the login
    # Matches the instructions of a request that its client has signed. It signs none sent to a base URL.
    signature: str = ""


class Waiver(NamedTuple):
    """A setting that lifts one of a recipe's obstacles."""

    obstacle: Key
    setting: Key
    hosts: tuple[str, ...] = ()  # where its model requests then go


class Recipe(NamedTuple):
    """How `hctx launch` runs a client."""

    programs: tuple[str, ...]
    install: str = "see its own instructions"
    resume: str = ""  # the arguments that take up its last session
    # The flags that give it a first prompt and leave it interactive. None if we know of no way to do that.
    prompting: tuple[str, ...] | None = None
    documents: tuple[Document, ...] = ()
    # How our hooks reach it for one run. `launchers/hooks.py` has each way.
    hooks_by: Literal["documents", "plugin", "system defaults", "trusted flags"] = "documents"
    arguments: tuple[str, ...] = ()
    arguments_last: bool = False  # its parser would take the user's prompt for one more value of our flag
    files: Files = Files()
    endpoints: tuple[Endpoint, ...] = ()
    prefers_interception: bool = False  # it behaves differently when its base URL's host changes
    modelless_commands: tuple[str, ...] = ()  # subcommands that need nothing from us
    serving_commands: tuple[str, ...] = ()  # subcommands that serve an editor, which picks the folders
    obstacles: tuple[tuple[Key, str], ...] = ()  # settings under which it must run without us, and why
    waivers: tuple[Waiver, ...] = ()
    unreadable: str = ""  # which of its requests cannot be folded, to be said at each launch
    remedy: str = ""  # what the user can do about that


class Client(NamedTuple):
    id: str
    name: str
    setup: Setup
    china: bool = False  # made for, or in, China
    output_cap: int = DEFAULT_OUTPUT_CAP  # characters of an MCP answer that the client shows whole
    aliases: tuple[str, ...] = ()  # one that several clients share means whichever is installed
    hosts: tuple[str, ...] = ()  # where its model requests go unless the user says otherwise
    user_agent: str = ""  # a pattern that its requests match
    session_headers: tuple[str, ...] = ()
    # The variables in which it tells MCP servers its project and session. A client that it starts inherits
    # them, so we read them only when this client is the caller.
    project_variable: str = ""
    session_variable: str = ""
    subagent_headers: tuple[str, ...] = ()  # that only its sub-agents send
    tool_search: tuple[str, ...] = ()  # tools through which it reaches the MCP tools that it defers
    deferred_sign: str = "mcp__hypercontext__decompress"  # shows in a request that our tools are deferred
    # Transports that we cannot fold, and that it gives up for plain HTTP when we decline them.
    falls_back_from: tuple[Literal["websocket", "threads"], ...] = ()
    never_asks_with: tuple[str, ...] = ()  # flags under which it runs any MCP tool without asking
    agent_without_tools: bool = False  # it edits through plain text, and is served our tools all the same
    subscription: Subscription | None = None
    recipe: Recipe | None = None

    @property
    def all_hosts(self) -> tuple[str, ...]:
        return (*self.hosts, *(self.subscription.hosts if self.subscription else ()))
