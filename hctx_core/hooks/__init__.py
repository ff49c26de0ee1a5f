"""What the hooks share with the rest.

`dialects` and `notes` are loaded on every event, so they import next to nothing: `re`, `typing` and
`pathlib` together take longer than a hook may run. `entries` is what installs the hooks.
"""
