"""Running totals of the ledger: by the day in UTC, and by the quarter hour, which fits any zone's days."""

from peewee import SqliteDatabase

TABLE = """CREATE TABLE tally (
    span INTEGER NOT NULL, time INTEGER NOT NULL, project TEXT NOT NULL, session TEXT NOT NULL,
    client TEXT NOT NULL, reason TEXT NOT NULL, price REAL NOT NULL, requests INTEGER NOT NULL,
    new_fold INTEGER NOT NULL, recalls INTEGER NOT NULL, input INTEGER NOT NULL, cache_read INTEGER NOT NULL,
    output INTEGER NOT NULL, direct_input INTEGER NOT NULL, cost REAL NOT NULL, direct_cost REAL NOT NULL,
    PRIMARY KEY (span, time, project, session, client, reason, price)) WITHOUT ROWID"""
SPANS = (900, 86_400)  # seconds
SUMMED = ("new_fold", "recalls", "input", "cache_read", "output", "direct_input", "cost", "direct_cost")


def _period(row: str, span: int) -> str:
    return f"{span}, CAST({row}.time AS INTEGER) / {span} * {span}"


def _count(row: str, span: int, sign: str, source: str = "") -> str:
    """Adds the request to its tally, or takes it off. A key cannot be null, so an unknown price is -1."""
    key = f"{_period(row, span)}, {row}.project, {row}.session, {row}.client, {row}.reason"
    values = ", ".join(f"{sign}{row}.{name}" for name in SUMMED)
    updates = ", ".join(f"{name} = {name} + excluded.{name}" for name in ("requests", *SUMMED))
    return f"""INSERT INTO tally SELECT {key}, coalesce({row}.dollars, -1), {sign}1, {values} {source}
               WHERE true ON CONFLICT DO UPDATE SET {updates}"""


def up(database: SqliteDatabase) -> None:
    database.execute_sql(TABLE)
    for span in SPANS:
        for statement in (
            _count("request", span, "+", "FROM request"),
            f"CREATE TRIGGER tally_{span} AFTER INSERT ON request BEGIN {_count('new', span, '+')}; END",
            f"""CREATE TRIGGER untally_{span} AFTER DELETE ON request BEGIN {_count("old", span, "-")};
                DELETE FROM tally WHERE (span, time) = ({_period("old", span)}) AND requests = 0; END""",
        ):
            database.execute_sql(statement)
