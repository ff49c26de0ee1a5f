"""Where each conversation stands, and the ledger of requests."""

from peewee import SqliteDatabase

SCHEMA = """
CREATE TABLE head (
    exact BLOB PRIMARY KEY, outline BLOB NOT NULL, fold TEXT, state TEXT NOT NULL,
    last_used REAL NOT NULL) WITHOUT ROWID;
CREATE INDEX head_outline ON head (outline);
CREATE TABLE request (
    id INTEGER PRIMARY KEY, time REAL NOT NULL, conversation TEXT NOT NULL, project TEXT NOT NULL,
    session TEXT NOT NULL, client TEXT NOT NULL, host TEXT NOT NULL, model TEXT NOT NULL,
    status INTEGER NOT NULL, reason TEXT NOT NULL, fold TEXT, new_fold INTEGER NOT NULL,
    recalls INTEGER NOT NULL, pause REAL, cache_held INTEGER, input INTEGER NOT NULL,
    cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL, cache_write_hour INTEGER NOT NULL,
    output INTEGER NOT NULL, cost REAL NOT NULL, direct_input INTEGER NOT NULL, direct_cost REAL NOT NULL,
    dollars REAL, unfolded INTEGER NOT NULL, window INTEGER NOT NULL, steps INTEGER NOT NULL);
CREATE INDEX request_time ON request (time);
CREATE INDEX request_conversation ON request (conversation);
CREATE INDEX request_session ON request (session)
"""


def up(database: SqliteDatabase) -> None:
    for statement in SCHEMA.split(";"):
        database.execute_sql(statement)
