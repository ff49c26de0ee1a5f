"""Clients from outside China. Output caps leave room for Chinese where a client counts tokens or bytes."""

from hctx_core import SERVER_NAME
from hctx_core.clients.client import Client, Document, Endpoint, Files, Recipe, Slot, Subscription, Waiver
from hctx_core.clients.hosts import ANY_PROVIDER, BEDROCK_HOSTS
from hctx_core.clients.server import (
    APPROVALS,
    APPROVED_TOOLS,
    HOOKS,
    OPENCODE_SERVER,
    SERVER,
    SERVER_VARIABLES,
    SETTINGS,
    mcp_servers,
)
from hctx_core.clients.setup import EITHER_ROUTE, Extension, Folder, Plugin, Setup

IN_A_SANDBOX = "its sandbox cannot reach the proxy"

CLAUDE_CODE = Client(
    "claude-code",
    "Claude Code",
    Setup(
        Folder("~/.claude", "$CLAUDE_CONFIG_DIR"),
        (".claude.json",),
        mcp_servers(),
        server_folder=Folder("~", "$CLAUDE_CONFIG_DIR"),
        approvals=("settings.json", APPROVALS),
        plugin=Plugin(".claude-plugin"),
        extension=Extension("anthropic.claude-code", "claudeCode.claudeProcessWrapper"),
        status_line="settings.json",
        route=EITHER_ROUTE,
        was_run=True,
    ),
    output_cap=20_000,  # it cuts at 25,000 tokens
    aliases=("claude",),
    hosts=("api.anthropic.com",),
    user_agent=r"claude-cli/",
    session_headers=("x-claude-code-session-id",),
    project_variable="CLAUDE_PROJECT_DIR",
    session_variable="CLAUDE_CODE_SESSION_ID",
    subagent_headers=("x-claude-code-agent-id",),
    tool_search=("ToolSearch",),
    falls_back_from=("threads",),
    subscription=Subscription(
        "Claude subscription",
        folded=True,
        token_prefix="sk-ant-oat",
        signs=(("oauthAccount",), ("env", "CLAUDE_CODE_OAUTH_TOKEN")),
        signature=r'x-anthropic-billing-header:[^"]*\bcch=',
    ),
    recipe=Recipe(
        programs=("claude",),
        install="npm install -g @anthropic-ai/claude-code",
        resume="--continue",
        prompting=(),
        documents=(SETTINGS, HOOKS, Document("flag", "--mcp-config", mcp_servers())),
        files=Files(
            "~/.claude",
            "CLAUDE_CONFIG_DIR",
            user=("~/.claude.json", ".claude.json", "settings.json"),
            project=(".claude/settings.json", ".claude/settings.local.json"),
            beat_environment=True,
            choosing_flags=("--setting-sources", "--safe-mode", "--restricted"),
        ),
        endpoints=(Endpoint(("env", "ANTHROPIC_BASE_URL"), default="https://api.anthropic.com"),),
        modelless_commands=("auth", "doctor", "install", "mcp", "plugin", "plugins", "setup-token", "update"),
        obstacles=(
            (("env", "CLAUDE_CODE_CLIENT_CERT"), "the proxy cannot present your client certificate"),
            (("env", "CLAUDE_CODE_USE_BEDROCK"), "requests to Bedrock are signed"),
        ),
        waivers=(
            Waiver(("env", "CLAUDE_CODE_USE_BEDROCK"), ("env", "AWS_BEARER_TOKEN_BEDROCK"), BEDROCK_HOSTS),
        ),
    ),
)

# Codex clears an MCP server's environment. Without CODEX_HOME, ours would not find the user's rules.
_CODEX_VARIABLES = {"env_vars": ("CODEX_HOME", *SERVER_VARIABLES)}
_CODEX_SERVER = SERVER | {
    **_CODEX_VARIABLES,
    "tools": {tool: {"approval_mode": "approve"} for tool in APPROVED_TOOLS},
    # Otherwise it waits only a moment, and a resumed session starts with references that it cannot open.
    "required": True,
    "startup_timeout_sec": 60,
}
CODEX = Client(
    "codex",
    "Codex",
    Setup(
        Folder("~/.codex", "$CODEX_HOME"),
        ("config.toml",),
        {"mcp_servers": {SERVER_NAME: SERVER | _CODEX_VARIABLES}},
        plugin=Plugin(
            ".codex-plugin",
            "config.toml",
            ".agents/plugins",
            "add",
            "remove",
            validates=False,
            has_commands=False,
            server=mcp_servers(**_CODEX_VARIABLES),
        ),
        extension=Extension("openai.chatgpt", "chatgpt.cliExecutable", "bin/*/codex"),
        route=EITHER_ROUTE,
        was_run=True,
    ),
    output_cap=12_000,  # it cuts at 10,000 tokens, reckoned as 40,000 bytes
    hosts=("api.openai.com",),
    user_agent=r"codex[_-]",
    session_headers=("session-id",),
    subagent_headers=("x-openai-subagent",),
    tool_search=("functions.exec", "exec", "tool_search"),
    deferred_sign=f"\\n- mcp__{SERVER_NAME}",  # in its list of deferred namespaces, as JSON spells it
    falls_back_from=("websocket",),
    subscription=Subscription(
        "ChatGPT subscription", folded=True, hosts=("chatgpt.com",), signs=(("tokens",),)
    ),
    recipe=Recipe(
        programs=("codex",),
        install="npm install -g @openai/codex",
        resume="resume --last",
        prompting=(),
        documents=(Document("overrides", "-c", {"mcp_servers": {SERVER_NAME: _CODEX_SERVER}}),),
        hooks_by="trusted flags",
        arguments=("--no-daemon",),  # a server that is already running has none of our environment
        files=Files(
            "~/.codex",
            "CODEX_HOME",
            user=(".env", "auth.json", "config.toml"),
            project=(".codex/config.toml",),
            choosing_flags=("-p", "--profile", "--ignore-user-config", "--oss"),
        ),
        endpoints=(
            Endpoint(("model_providers", "$model_provider", "base_url")),
            Endpoint(("openai_base_url",), default="https://api.openai.com/v1"),
        ),
        modelless_commands=("completion", "doctor", "features", "login", "logout", "mcp", "plugin", "update"),
        serving_commands=("app-server",),
    ),
)

_GEMINI_LOGIN = ("security", "auth", "selectedType")
_GEMINI_POLICY = "".join(
    f'[[rule]]\nmcpName = "{SERVER_NAME}"\ntoolName = "{tool}"\ndecision = "allow"\npriority = 1\n'
    for tool in APPROVED_TOOLS
)
# Gemini CLI hides variables that look secret from a server, such as SSL_CERT_FILE or a proxy with a password.
_GEMINI_SERVER = mcp_servers(env=Slot.SERVER_ENVIRONMENT_AND_NAMES)
GEMINI_CLI = Client(
    "gemini-cli",
    "Gemini CLI",
    Setup(
        Folder("~/.gemini", "$GEMINI_CLI_HOME/.gemini"),
        ("settings.json",),
        mcp_servers(),
        approvals=(f"policies/{SERVER_NAME}.toml", _GEMINI_POLICY),
        route=EITHER_ROUTE,
        was_run=True,
    ),
    output_cap=20_000,  # it cuts at 40,000 characters
    aliases=("gemini",),
    hosts=("generativelanguage.googleapis.com", "aiplatform.googleapis.com"),
    user_agent=r"GeminiCLI",
    subscription=Subscription(
        "Google login", folded=False, hosts=("cloudcode-pa.googleapis.com",), signs=(("active",),)
    ),
    recipe=Recipe(
        programs=("gemini",),
        install="npm install -g @google/gemini-cli",
        resume="--resume latest",
        prompting=("--prompt-interactive",),
        # An extension leaves settings.json a link, so what the user changes during the run is kept.
        documents=(
            Document(
                "home",
                f".gemini/extensions/{SERVER_NAME}/gemini-extension.json",
                {"name": SERVER_NAME, "version": "1.0.0", **_GEMINI_SERVER},
            ),
            Document("home", f".gemini/policies/{SERVER_NAME}.toml", _GEMINI_POLICY),
            Document("home", f".gemini/extensions/{SERVER_NAME}/hooks/hooks.json", HOOKS.content),
        ),
        files=Files(
            "~",
            "GEMINI_CLI_HOME",
            user=(".env", ".gemini/.env", ".gemini/google_accounts.json", ".gemini/settings.json"),
            project=(".env", ".gemini/.env", ".gemini/settings.json"),
        ),
        endpoints=(
            Endpoint(
                ("env", "GOOGLE_GEMINI_BASE_URL"),
                default="https://generativelanguage.googleapis.com",
                default_if=(_GEMINI_LOGIN, "gemini-api-key"),
            ),
        ),
        modelless_commands=("extension", "extensions", "gemma", "hook", "hooks", "mcp", "skill", "skills"),
        obstacles=tuple(
            (key, IN_A_SANDBOX)
            for key in (
                ("flags", "-s"),
                ("flags", "--sandbox"),
                ("env", "GEMINI_SANDBOX"),
                ("tools", "sandbox"),
            )
        ),
    ),
)

OPENCODE = Client(
    "opencode",
    "OpenCode",
    Setup(
        Folder("~/.config/opencode", "$XDG_CONFIG_HOME/opencode"),
        ("opencode.jsonc", "opencode.json"),
        OPENCODE_SERVER,
        route=EITHER_ROUTE,
        was_run=True,
    ),
    output_cap=16_000,  # it cuts at 50 KB
    hosts=ANY_PROVIDER,
    user_agent=r"opencode/",
    session_headers=("x-parent-session-id", "x-session-id"),
    subagent_headers=("x-parent-session-id",),
    recipe=Recipe(
        programs=("opencode",),
        install="npm install -g opencode-ai",
        resume="--continue",
        prompting=("--prompt",),
        documents=(Document("variable", "OPENCODE_CONFIG_CONTENT", OPENCODE_SERVER),),
        hooks_by="plugin",
        files=Files(
            "~/.config",
            "XDG_CONFIG_HOME",
            user=(
                "opencode/config.json",
                "opencode/opencode.json",
                "opencode/opencode.jsonc",
                "$OPENCODE_CONFIG",
            ),
            project=(
                "opencode.json",
                "opencode.jsonc",
                ".opencode/opencode.json",
                ".opencode/opencode.jsonc",
            ),
        ),
        endpoints=(Endpoint(("provider", "*", "options", "baseURL")),),
        modelless_commands=("auth", "completion", "export", "import", "mcp", "models", "stats", "upgrade"),
    ),
)

CLIENTS = (CLAUDE_CODE, CODEX, GEMINI_CLI, OPENCODE)
