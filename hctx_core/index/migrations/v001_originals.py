"""Originals, what they refer to, and who may find them."""

from peewee import SqliteDatabase

SCHEMA = """
CREATE TABLE original (
    id INTEGER PRIMARY KEY AUTOINCREMENT, ref TEXT NOT NULL UNIQUE, checksum BLOB NOT NULL,
    kind TEXT NOT NULL, title TEXT NOT NULL, media_type TEXT NOT NULL, size INTEGER NOT NULL,
    last_used REAL NOT NULL);
CREATE TABLE block (
    original_id INTEGER NOT NULL REFERENCES original ON DELETE CASCADE, number INTEGER NOT NULL,
    newlines INTEGER NOT NULL, data BLOB NOT NULL, PRIMARY KEY (original_id, number));
CREATE TABLE link (
    parent_id INTEGER NOT NULL REFERENCES original ON DELETE CASCADE, position INTEGER NOT NULL,
    child_id INTEGER NOT NULL REFERENCES original DEFERRABLE INITIALLY DEFERRED,
    start INTEGER NOT NULL, "end" INTEGER NOT NULL, PRIMARY KEY (parent_id, position)) WITHOUT ROWID;
CREATE INDEX link_child ON link (child_id);
CREATE TABLE holding (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    original_id INTEGER NOT NULL REFERENCES original ON DELETE CASCADE, project TEXT NOT NULL,
    session TEXT NOT NULL, label TEXT NOT NULL, source TEXT NOT NULL, time REAL NOT NULL,
    UNIQUE (original_id, project, session, label, source));
CREATE INDEX holding_project ON holding (project, session)
"""


def up(database: SqliteDatabase) -> None:
    for statement in SCHEMA.split(";"):
        database.execute_sql(statement)
