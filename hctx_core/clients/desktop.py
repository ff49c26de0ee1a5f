"""Desktop apps and IDEs. `hctx launch` does not start them, so `hctx setup` edits their settings."""

from hctx_core import SERVER_NAME
from hctx_core.clients.client import Client, Recipe, Subscription
from hctx_core.clients.hosts import ANY_PROVIDER
from hctx_core.clients.server import SERVER, mcp_servers
from hctx_core.clients.setup import NOT_DOCUMENTED, Folder, Setup

_OWN_MODELS = "base URL, for models of your own"
_COPILOT_SERVER = {"servers": {SERVER_NAME: {"type": "stdio", **SERVER}}}


def _workbuddy(client_id: str, name: str, folder: str, china: bool) -> Client:
    return Client(
        client_id,
        name,
        china=china,
        aliases=("workbuddy",),
        setup=Setup(
            Folder(folder),
            ("mcp.json",),
            mcp_servers(),
            base_urls=(("models.json", ("*", "url")), ("models.json", ("models", "*", "url"))),
            desktop=True,
            steps=(f"In its connectors page, under custom connectors, trust {SERVER_NAME}.",),
            route=_OWN_MODELS,
        ),
    )


ZCODE = Client(
    "zcode",
    "ZCode",
    china=True,
    # The host of its plan takes a rewritten request for a sign of fraud.
    subscription=Subscription("ZCode plan", folded=False, hosts=("zcode.z.ai",)),
    setup=Setup(
        Folder("~/.zcode"),
        ("cli/config.json",),
        {"mcp": {"servers": {SERVER_NAME: SERVER}}},
        base_urls=(
            ("v2/config.json", ("provider", "*", "options", "baseURL")),
            (
                "v2/provider_config.json",  # from 3.14
                ("config", "providerConfigRules", "providerRules", "*", "config", "api", "baseUrl"),
            ),
        ),
        direct_hosts=("z.ai", "bigmodel.cn"),
        desktop=True,
        steps=("Leave z.ai and bigmodel.cn as they are: plan accounts sign requests, and refuse http URLs.",),
        route="base URL, for other providers than Z.ai",
    ),
)

CURSOR = Client(
    "cursor",
    "Cursor",
    setup=Setup(
        Folder("~/.cursor"),
        ("mcp.json",),
        mcp_servers(),
        desktop=True,
        steps=(
            "For folding, you can try {relay} in front of the URL in its Override Base URL setting. "
            "Whether it can reach a local address is not documented.",
        ),
        route=NOT_DOCUMENTED,
    ),
)

VSCODE_COPILOT = Client(
    "vscode-copilot",
    "Copilot in VS Code",
    aliases=("vscode",),
    setup=Setup(
        Folder(
            "~/.config/Code/User",
            windows="$APPDATA/Code/User",
            macos="~/Library/Application Support/Code/User",
        ),
        ("mcp.json",),
        _COPILOT_SERVER,
        base_urls=(("chatLanguageModels.json", ("*", "models", "*", "url")),),
        desktop=True,
        route=_OWN_MODELS,
    ),
)

JETBRAINS_COPILOT = Client(
    "jetbrains-copilot",
    "Copilot in JetBrains IDEs",
    setup=Setup(
        Folder(
            "~/.config/github-copilot/intellij",
            "$XDG_CONFIG_HOME/github-copilot/intellij",
            windows="$LOCALAPPDATA/github-copilot/intellij",
        ),
        ("mcp.json",),
        _COPILOT_SERVER,
        desktop=True,
        route=NOT_DOCUMENTED,
    ),
)

ZED = Client(
    "zed",
    "Zed",
    hosts=ANY_PROVIDER,
    recipe=Recipe(("zed",), arguments=("--foreground",)),  # or it would outlive its launch
    setup=Setup(
        Folder("~/.config/zed", windows="$APPDATA/Zed"),
        ("settings.json",),
        {"context_servers": {SERVER_NAME: SERVER}},
        rules="AGENTS.md",
        base_urls=(("settings.json", ("language_models", "openai_compatible", "*", "api_url")),),
        desktop=True,
        steps=("Once a base URL has changed, Zed may ask for that provider's key again.",),
        route=f"interception (Linux); or {_OWN_MODELS}",
    ),
)

ANTIGRAVITY = Client(
    "antigravity",
    "Antigravity",
    setup=Setup(
        Folder("~/.gemini/antigravity"),
        ("mcp_config.json",),
        mcp_servers(),
        rules="../GEMINI.md",
        desktop=True,
        route=NOT_DOCUMENTED,
    ),
)

CLIENTS = (
    _workbuddy("workbuddy-cn", "WorkBuddy", "~/.workbuddy", china=True),
    _workbuddy("workbuddy-intl", "WorkBuddy AI", "~/.workbuddy-ai", china=False),
    *(ZCODE, CURSOR, VSCODE_COPILOT, JETBRAINS_COPILOT, ZED, ANTIGRAVITY),
)
