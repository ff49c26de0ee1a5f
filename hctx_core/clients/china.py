"""Clients from China, with their international editions."""

from hctx_core import SERVER_NAME
from hctx_core.clients.client import Client, Document, Endpoint, Files, Recipe, Subscription
from hctx_core.clients.hosts import ANY_PROVIDER
from hctx_core.clients.international import IN_A_SANDBOX
from hctx_core.clients.server import (
    ACTING_NAMES,
    APPROVALS,
    APPROVED_NAMES,
    HOOKS,
    SERVER,
    SETTINGS,
    mcp_servers,
)
from hctx_core.clients.setup import Folder, Plugin, Setup

_OWN_KEY = "interception, for models with your own key"
_ALLOWED_TOOLS = tuple(f"--allowed-tools={name}" for name in APPROVED_NAMES)


def _qoder(client_id: str, name: str, program: str, package: str, folder: str, variable: str) -> Client:
    return Client(
        client_id,
        name,
        Setup(
            Folder(folder, f"${variable}"),
            ("settings.json",),
            mcp_servers(),
            plugin=Plugin(".qoder-plugin"),
            desktop=True,
            route=_OWN_KEY,
            was_run=True,
        ),
        china=client_id.endswith("-cn"),
        aliases=("qoder", program),
        # Of Qoder's own hosts, we decrypt only the OpenAI-style one. The others get signed bodies.
        hosts=(*ANY_PROVIDER, "api2-v2.qoder.sh"),
        tool_search=("ToolSearch",),
        recipe=Recipe(
            programs=(program,),  # never `qoder`, which opens the IDE for some arguments
            install=f"npm install -g {package}",
            prompting=("--prompt-interactive",),
            resume="--continue",
            documents=(Document("flag", "--mcp-config", mcp_servers()), HOOKS),
            arguments=_ALLOWED_TOOLS,
            files=Files(
                folder,
                variable,
                user=("settings.json",),
                project=(".qoder/settings.json", ".qoder/settings.local.json"),
            ),
            endpoints=(
                Endpoint(("providers", "*", "baseUrl"), movable=False),
                Endpoint(("modelConfigs", "customModels", "*", "baseURL"), movable=False),
            ),
            prefers_interception=True,
            modelless_commands=("hook", "hooks", "login", "mcp", "plugin", "plugins", "rollback", "update"),
            unreadable="Qoder signs the requests of its subscription models, so those pass untouched.",
            remedy="add a model with your own key: /model, then Custom",
        ),
    )


QODER_INTL = _qoder("qoder-intl", "Qoder", "qodercli", "@qoder-ai/qodercli", "~/.qoder", "QODER_CONFIG_DIR")
QODER_CN = _qoder(
    "qoder-cn", "Qoder CN", "qoderclicn", "@qodercn-ai/qoderclicn", "~/.qoder-cn", "QODERCN_CONFIG_DIR"
)

TRAE = Client(
    "trae",
    "TRAE",
    Setup(
        Folder("~/.trae", "$TRAE_HOME"),
        ("traecli.toml",),
        {"mcp_servers": {SERVER_NAME: SERVER}},
        desktop=True,
        steps=(
            "In the IDE, paste mcp.json into its MCP settings, or into a project's .trae/mcp.json.",
            "For folding there, try {relay} in front of a custom model's URL. "
            "Whether it can reach a local address is not documented.",
        ),
        route=_OWN_KEY,
    ),
    china=True,
    aliases=("traecli",),
    hosts=ANY_PROVIDER,
    recipe=Recipe(
        programs=("traecli",),
        install="see TRAE's own instructions for its CLI",
        resume="resume --last",
        documents=(Document("overrides", "-c", {"mcp_servers": {SERVER_NAME: SERVER}}),),
        prefers_interception=True,
        unreadable="TRAE's own models use a private format, so their requests pass untouched.",
        remedy="use a custom model on an OpenAI-style or Anthropic-style API",
    ),
)

CODEBUDDY = Client(
    "codebuddy",
    "CodeBuddy",
    Setup(
        Folder("~/.codebuddy", "$CODEBUDDY_CONFIG_DIR"),
        # It reads only the first that exists, so a new one must not hide an older one.
        (".mcp.json", "mcp.json", "../.codebuddy.json", ".mcp.json"),
        mcp_servers(defer_loading=False),
        approvals=("settings.json", APPROVALS),
        plugin=Plugin(".codebuddy-plugin"),
        was_run=True,
    ),
    china=True,
    output_cap=16_000,  # it cuts at 20,000 tokens
    aliases=("cbc",),
    user_agent=r".*CodeBuddy/",
    session_headers=("x-conversation-id",),
    never_asks_with=("-p", "--print"),
    tool_search=("ToolSearch",),
    subscription=Subscription(
        "CodeBuddy plan", folded=True, hosts=("www.codebuddy.ai", "copilot.tencent.com")
    ),
    recipe=Recipe(
        programs=("codebuddy", "cbc"),
        install="npm install -g @tencent-ai/codebuddy-code",
        prompting=(),
        resume="--continue",
        documents=(
            SETTINGS,
            HOOKS,
            # With -p it would go on after two seconds without our server, and so with its history unfolded.
            Document("flag", "--settings", {"env": {"CODEBUDDY_FIRST_RUN_MCP_PREWAIT_TIMEOUT_MS": "30000"}}),
            # Without a terminal it refuses its own shell, yet runs any MCP tool, even one set to `ask`.
            Document(
                "flag", "--settings", {"permissions": {"deny": ACTING_NAMES}}, only_with=("-p", "--print")
            ),
            Document("flag", "--mcp-config", mcp_servers(defer_loading=False)),
        ),
        files=Files(
            "~/.codebuddy",
            "CODEBUDDY_CONFIG_DIR",
            user=("models.json", "settings.json"),
            project=(".codebuddy/models.json", ".codebuddy/settings.json", ".codebuddy/settings.local.json"),
            beat_environment=True,
            choosing_flags=("--setting-sources",),
        ),
        endpoints=(Endpoint(("models", "*", "url"), movable=False), Endpoint(("env", "CODEBUDDY_BASE_URL"))),
        prefers_interception=True,
        modelless_commands=("cleanup", "config", "doctor", "install", "mcp", "plugin", "plugins", "update"),
        obstacles=((("flags", "--sandbox"), IN_A_SANDBOX),),
    ),
)

_OWN_PROXY = "its own `proxy` setting would bypass ours (set HTTPS_PROXY instead, and we chain through it)"
QWEN_CODE = Client(
    "qwen-code",
    "Qwen Code",
    Setup(
        Folder("~/.qwen", "$QWEN_HOME"),
        ("settings.json",),
        mcp_servers(),
        approvals=("settings.json", APPROVALS),
        was_run=True,
    ),
    china=True,
    output_cap=20_000,  # it cuts at 25,000 characters
    aliases=("qwen",),
    hosts=ANY_PROVIDER,
    user_agent=r"QwenCode/",
    session_variable="QWEN_CODE_SESSION_ID",
    tool_search=("tool_search",),
    recipe=Recipe(
        programs=("qwen",),
        install="npm install -g @qwen-code/qwen-code",
        prompting=("--prompt-interactive",),
        resume="--continue",
        documents=(Document("flag", "--mcp-config", mcp_servers(alwaysLoadTools=True)),),
        hooks_by="system defaults",
        arguments=_ALLOWED_TOOLS,
        arguments_last=True,
        files=Files(
            "~/.qwen",
            "QWEN_HOME",
            user=("~/.env", ".env", "settings.json"),
            project=(".env", ".qwen/.env", ".qwen/settings.json"),
        ),
        endpoints=(
            Endpoint(("modelProviders", "*", "*", "baseUrl"), movable=False),
            Endpoint(("flags", "--openai-base-url"), movable=False),
            Endpoint(("env", "OPENAI_BASE_URL")),
            Endpoint(("security", "auth", "baseUrl"), movable=False),
        ),
        prefers_interception=True,  # it sends cache marks and its session only to DashScope's own host
        modelless_commands=("extensions", "hooks", "mcp", "sessions", "update"),
        obstacles=(
            *((key, _OWN_PROXY) for key in (("proxy",), ("flags", "--proxy"))),
            *((key, IN_A_SANDBOX) for key in (("flags", "-s"), ("flags", "--sandbox"), ("tools", "sandbox"))),
            (("flags", "--insecure"), "the proxy always verifies certificates"),
        ),
    ),
)

CLIENTS = (QODER_INTL, QODER_CN, TRAE, CODEBUDDY, QWEN_CODE)
