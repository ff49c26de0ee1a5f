"""What `hctx setup`, `clients` and `uninstall` ask and say. The work is done in `launchers.setup`."""
