"""The one SQLite file that every process shares."""
