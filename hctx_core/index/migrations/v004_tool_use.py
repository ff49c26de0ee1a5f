"""How many bytes the MCP tools took in and gave back."""

from peewee import SqliteDatabase

SCHEMA = """CREATE TABLE tool_use (
    project TEXT NOT NULL, session TEXT NOT NULL, day TEXT NOT NULL, tool TEXT NOT NULL,
    calls INTEGER NOT NULL, taken INTEGER NOT NULL, returned INTEGER NOT NULL,
    PRIMARY KEY (project, session, day, tool)) WITHOUT ROWID"""


def up(database: SqliteDatabase) -> None:
    database.execute_sql(SCHEMA)
