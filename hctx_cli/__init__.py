"""The `hctx` command."""
