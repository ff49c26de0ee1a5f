"""The tools that each session's requests declared, and when each was last called."""

from peewee import SqliteDatabase

SCHEMA = """
CREATE TABLE declared_tool (
    project TEXT NOT NULL, session TEXT NOT NULL, client TEXT NOT NULL, name TEXT NOT NULL,
    size INTEGER NOT NULL, size_sent INTEGER NOT NULL, time REAL NOT NULL, called REAL,
    PRIMARY KEY (project, session, client, name)) WITHOUT ROWID;
CREATE INDEX declared_tool_time ON declared_tool (client, time)
"""


def up(database: SqliteDatabase) -> None:
    for statement in SCHEMA.split(";"):
        database.execute_sql(statement)
