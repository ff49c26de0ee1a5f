"""Terminal agents that a launch gives no MCP server or hooks. The proxy serves them `decompress` itself."""

import re
from pathlib import Path
from typing import Any

from hctx_core import SERVER_NAME
from hctx_core.clients.client import Client, Endpoint, Files, Recipe, Slot
from hctx_core.clients.hosts import ANY_PROVIDER
from hctx_core.clients.server import OPENCODE_SERVER, SERVER, mcp_servers
from hctx_core.clients.setup import NOT_DOCUMENTED, Folder, Setup


def _agent(
    client_id: str,
    name: str,
    program: str,
    setup: Setup,
    *url_variables: str,
    china: bool = False,
    **recipe: Any,
) -> Client:
    """An agent whose requests are intercepted.

    If the CA does not cover the host in one of `url_variables`, the launch points that variable at the proxy.
    """
    recipe.setdefault("endpoints", tuple(Endpoint(("env", variable)) for variable in url_variables))
    return Client(
        client_id,
        name,
        china=china,
        aliases=(program,),
        hosts=ANY_PROVIDER,
        recipe=Recipe((program,), prefers_interception=True, **recipe),
        setup=setup,
    )


def any_command(program: str) -> Client:
    """For `hctx launch -- COMMAND`. The variables are those of the providers' own libraries."""
    name = re.sub(r"[^\w-]", "-", Path(program).stem, flags=re.ASCII)
    return _agent(
        name, Path(program).name, program, Setup(Folder("~")), "ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"
    )


def _usual_setup(folder: str, file: str = "mcp.json", moved: str = "", **more: Any) -> Setup:
    return Setup(Folder(folder, moved), (file,), mcp_servers(), **more)


def _fixed_endpoint(*key: str) -> tuple[Endpoint, ...]:
    return (Endpoint(key, movable=False),)


_KIMI = _agent(
    "kimi",
    "Kimi Code",
    "kimi",
    _usual_setup("~/.kimi-code", moved="$KIMI_CODE_HOME"),
    china=True,
    files=Files("~/.kimi-code", "KIMI_CODE_HOME", user=("config.toml",)),
    endpoints=_fixed_endpoint("providers", "*", "base_url"),
)

_DSH_SERVER = {
    "id": f"mcp-{SERVER_NAME}",
    "name": "@deepseek-ai/dsh-mcp-client",
    "config": {"serverName": SERVER_NAME, "transport": "stdio", **SERVER},
}
_DSH = _agent(
    "dsh",
    "DeepSeek Harness",
    "dsh",
    Setup(
        Folder("~/.dsh", "$DSH_HOME"),
        ("cordis.patch.yml",),
        [{"insert": [_DSH_SERVER]}],
        rules="AGENTS.md",
        desktop=True,
    ),
    china=True,
)

_KILO = _agent(
    "kilo",
    "Kilo Code",
    "kilo",
    Setup(
        Folder("~/.config/kilo", "$XDG_CONFIG_HOME/kilo"),
        ("kilo.jsonc", "kilo.json"),
        OPENCODE_SERVER,
        rules="AGENTS.md",
        desktop=True,
        route=NOT_DOCUMENTED,
    ),
    install="npm install -g @kilocode/cli",
)

_PI = _agent(
    "pi",
    "Pi",
    "pi",
    _usual_setup("~/.pi/agent", steps=("Before version 1, Pi reads MCP servers only with pi-mcp-adapter.",)),
    files=Files("~/.pi/agent", user=("models.json",)),
    endpoints=_fixed_endpoint("providers", "*", "baseUrl"),
)

_COPILOT = _agent(
    "copilot-cli",
    "Copilot CLI",
    "copilot",
    Setup(
        Folder("~/.copilot", "$COPILOT_HOME"), ("mcp-config.json",), mcp_servers(type="local", tools=["*"])
    ),
    "COPILOT_PROVIDER_BASE_URL",
)

_OPENCLAW = _agent(
    "openclaw",
    "OpenClaw",
    "openclaw",
    Setup(
        Folder("~/.openclaw", "$OPENCLAW_STATE_DIR"),
        ("openclaw.json",),
        {"mcp": {"servers": {SERVER_NAME: SERVER}}},
        route=NOT_DOCUMENTED,
    ),
)

_AIDER = _agent(
    "aider",
    "Aider",
    "aider",
    Setup(Folder("~")),
    "OPENAI_API_BASE",
    files=Files(user=(".env",), project=(".env",)),
)._replace(agent_without_tools=True)

_AMP = _agent(
    "amp",
    "Amp",
    "amp",
    Setup(
        Folder("~/.config/amp"),
        ("settings.jsonc", "settings.json"),
        {"amp.mcpServers": {SERVER_NAME: SERVER}},
        rules="AGENTS.md",
    ),
)

_CRUSH = _agent(
    "crush",
    "Crush",
    "crush",
    Setup(
        Folder("~/.config/crush", "$XDG_CONFIG_HOME/crush"),
        ("crush.json",),
        {"mcp": {SERVER_NAME: {"type": "stdio", **SERVER}}},
        rules="CRUSH.md",
    ),
    files=Files(
        "~/.config", "XDG_CONFIG_HOME", user=("crush/crush.json",), project=("crush.json", ".crush.json")
    ),
    endpoints=_fixed_endpoint("providers", "*", "base_url"),
)

_GOOSE_SERVER = {
    "name": SERVER_NAME,
    "type": "stdio",
    "enabled": True,
    "cmd": Slot.SERVER_PROGRAM,
    "args": Slot.SERVER_ARGUMENTS,
    "envs": Slot.SERVER_ENVIRONMENT,
}
# It has no hosts to intercept, because it cannot be given our CA.
_GOOSE = Client(
    "goose",
    "Goose",
    setup=Setup(
        Folder("~/.config/goose", "$GOOSE_PATH_ROOT/config", windows="$APPDATA/Block/goose/config"),
        ("config.yaml",),
        {"extensions": {SERVER_NAME: _GOOSE_SERVER}},
        rules=".goosehints",
        desktop=True,
        route="base URL, for OpenAI and Anthropic",
    ),
    recipe=Recipe(
        ("goose",),
        files=Files(
            "~/.config",
            "XDG_CONFIG_HOME",
            user=(
                "goose/config.yaml",
                "$APPDATA/Block/goose/config/config.yaml",
                "$GOOSE_PATH_ROOT/config/config.yaml",
            ),
        ),
        endpoints=tuple(
            Endpoint(
                ("env", f"{provider.upper()}_HOST"),
                default=f"https://api.{provider}.com",
                default_if=(("env", "GOOSE_PROVIDER"), provider),
            )
            for provider in ("anthropic", "openai")
        ),
    ),
)

_HERMES = Setup(
    Folder("~/.hermes", "$HERMES_HOME", windows="$LOCALAPPDATA/hermes"),
    ("config.yaml",),
    {"mcp_servers": {SERVER_NAME: SERVER}},
)
_KIRO = _usual_setup(
    "~/.kiro", "settings/mcp.json", desktop=True, route=f"{NOT_DOCUMENTED} for its own models"
)
_ANTIGRAVITY = _usual_setup("~/.gemini/config", "mcp_config.json", route=NOT_DOCUMENTED)
_IFLOW = _usual_setup("~/.iflow", "settings.json", rules="IFLOW.md")
_JCODE = _usual_setup("~/.jcode", moved="$JCODE_HOME", rules="prompt-overlay.md")

CLIENTS = (
    *(_KIMI, _DSH, _KILO, _PI, _COPILOT, _OPENCLAW, _AIDER, _AMP, _CRUSH, _GOOSE),
    _agent("iflow", "iFlow CLI", "iflow", _IFLOW, "IFLOW_BASE_URL", china=True),
    _agent("mcode", "MiniMax Code", "mcode", _usual_setup("~/.minimax", rules="AGENTS.md"), china=True),
    _agent("omp", "Oh My Pi", "omp", _usual_setup("~/.omp/agent")),
    _agent("kiro", "Kiro", "kiro-cli", _KIRO),
    _agent("antigravity-cli", "Antigravity CLI", "agy", _ANTIGRAVITY),
    _agent("hermes", "Hermes Agent", "hermes", _HERMES),
    _agent("jcode", "jcode", "jcode", _JCODE, "JCODE_OPENAI_COMPAT_API_BASE"),
)
