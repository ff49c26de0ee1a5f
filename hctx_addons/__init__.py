"""The proxy: mitmproxy addons around a fold that does no I/O."""
