"""Claude Code's status line: how full the context is, and what the session has used and saved."""
