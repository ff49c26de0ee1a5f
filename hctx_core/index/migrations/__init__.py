"""One module for each format version, run in name order. A released one never changes: add the next.

Each has `up(database)` and spells out its own schema, so that it does not follow the models as they change.
"""
