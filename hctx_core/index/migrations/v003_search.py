"""The search index, and the files and pages that it follows."""

from peewee import SqliteDatabase

STATEMENTS = [
    # No cascade from `original`: a chunk's terms can only be removed while its text is there.
    """CREATE TABLE chunk (
        id INTEGER PRIMARY KEY AUTOINCREMENT, original_id INTEGER NOT NULL REFERENCES original,
        start INTEGER NOT NULL, "end" INTEGER NOT NULL, line INTEGER NOT NULL,
        heading TEXT NOT NULL, is_code INTEGER NOT NULL)""",
    "CREATE INDEX chunk_original ON chunk (original_id)",
    "CREATE VIRTUAL TABLE chunk_terms USING fts5 (heading, body, content='', tokenize='ascii')",
    "INSERT INTO chunk_terms (chunk_terms, rank) VALUES ('hashsize', 8000000)",
    "CREATE VIRTUAL TABLE term USING fts5vocab (chunk_terms, row)",
    "CREATE TABLE word (id INTEGER PRIMARY KEY AUTOINCREMENT, spelling TEXT NOT NULL UNIQUE)",
    """CREATE TABLE unindexed (
        original_id INTEGER PRIMARY KEY REFERENCES original ON DELETE CASCADE,
        position INTEGER NOT NULL DEFAULT 0)""",
    """CREATE TRIGGER queue_for_search AFTER INSERT ON holding WHEN new.label != 'sandbox/unlisted' BEGIN
        INSERT INTO unindexed (original_id)
        SELECT id FROM original WHERE id = new.original_id AND kind NOT IN ('media', 'fold')
            AND NOT EXISTS (SELECT 1 FROM chunk WHERE original_id = new.original_id)
            AND NOT EXISTS (SELECT 1 FROM unindexed WHERE original_id = new.original_id);
    END""",
    """INSERT INTO unindexed (original_id) SELECT id FROM original
        WHERE kind NOT IN ('media', 'fold') AND id IN (SELECT original_id FROM holding)""",
    """CREATE TABLE origin (
        project TEXT NOT NULL, location TEXT NOT NULL, is_file INTEGER NOT NULL, stamp TEXT NOT NULL,
        holding_id INTEGER NOT NULL REFERENCES holding ON DELETE CASCADE,
        PRIMARY KEY (project, location)) WITHOUT ROWID""",
    "CREATE INDEX origin_holding ON origin (holding_id)",
]


def up(database: SqliteDatabase) -> None:
    for statement in STATEMENTS:
        database.execute_sql(statement)
