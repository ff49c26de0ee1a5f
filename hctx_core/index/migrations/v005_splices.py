"""The places of the proxy's own tool calls."""

from peewee import SqliteDatabase


def up(database: SqliteDatabase) -> None:
    database.execute_sql(
        """CREATE TABLE splice (
            id INTEGER PRIMARY KEY, exact BLOB NOT NULL, outline BLOB NOT NULL, seen BLOB NOT NULL,
            ref TEXT NOT NULL REFERENCES original (ref) ON DELETE CASCADE)"""
    )
    database.execute_sql("CREATE INDEX splice_ref ON splice (ref)")
