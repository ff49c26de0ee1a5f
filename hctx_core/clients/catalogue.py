"""Every client we know. Output caps leave room for Chinese text where a client counts tokens or bytes."""

from hctx_core.clients.client import Client

CLIENTS = (
    Client("qoder-intl", "Qoder"),
    Client("qoder-cn", "Qoder CN"),
    Client("trae", "TRAE"),
    Client("codebuddy", "CodeBuddy", output_cap=16_000),  # cuts at 20,000 tokens
    Client("claude-code", "Claude Code", output_cap=20_000),  # cuts at 25,000 tokens
    Client("codex", "Codex", output_cap=12_000),  # cuts at 10,000 tokens, reckoned as 40,000 bytes
    Client("gemini-cli", "Gemini CLI", output_cap=20_000),  # cuts at 40,000 characters
    Client("qwen-code", "Qwen Code", output_cap=20_000),  # cuts at 25,000 characters
    Client("opencode", "OpenCode", output_cap=16_000),  # cuts at 50 KB
)
