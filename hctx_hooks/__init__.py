"""What clients run on every event, and the status line.

Most events need only a note in the spool, and get by on `os` and `sys`. A module that needs more is imported
after `libraries.load()`, by the event that needs it.
"""
