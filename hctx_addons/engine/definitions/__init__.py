"""Folding tool definitions: a tool that is unlikely to be used goes out in a short form.

`choice.py` says which tools, and `short_form.py` what is left of them. Our own rarer tools go out as one, the
toolbox, whose calls `wire/toolbox.py` translates. `holding.py` keeps the promise that no tool runs unless the
model has seen its whole definition. `catalog.py` is what the engine calls.
"""
