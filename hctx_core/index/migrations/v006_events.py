"""The newest state of each thing that happened in a session. It goes when its text is purged or expires."""

from peewee import SqliteDatabase

SCHEMA = """
CREATE TABLE event (
    session TEXT NOT NULL, kind TEXT NOT NULL, subject TEXT NOT NULL, line TEXT NOT NULL, time REAL NOT NULL,
    holding_id INTEGER NOT NULL REFERENCES holding ON DELETE CASCADE, UNIQUE (session, kind, subject));
CREATE INDEX event_holding ON event (holding_id)
"""


def up(database: SqliteDatabase) -> None:
    for statement in SCHEMA.split(";"):
        database.execute_sql(statement)
