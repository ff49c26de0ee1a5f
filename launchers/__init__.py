"""Starting and stopping the proxy and the clients behind it."""
