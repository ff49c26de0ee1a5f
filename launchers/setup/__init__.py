"""Lasting changes, each with its undo: clients' settings, plugins and the login service."""
