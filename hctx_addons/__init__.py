"""The proxy: the mitmproxy addons that `addons.py` lists, around the `engine` that folds."""
