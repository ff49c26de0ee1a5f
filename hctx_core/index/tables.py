"""The tables that hold originals. The migrations create them."""

from peewee import (
    AutoField,
    BlobField,
    BooleanField,
    CompositeKey,
    FloatField,
    IntegerField,
    Model,
    TextField,
)

from hctx_core.index.database import database


class Table(Model):
    class Meta:
        database = database


class OriginalRow(Table):
    id = AutoField()
    ref = TextField()
    checksum = BlobField()
    kind = TextField()
    title = TextField()
    media_type = TextField()
    size = IntegerField()
    last_used = FloatField()
    disclosed = BooleanField(default=False)  # its reference was shown to an agent whose history it is not in

    class Meta:
        table_name = "original"


class Link(Table):
    """A parent keeps its children from being removed."""

    parent_id = IntegerField()
    position = IntegerField()
    child_id = IntegerField()
    start = IntegerField()
    end = IntegerField()

    class Meta:
        primary_key = CompositeKey("parent_id", "position")


class Holding(Table):
    """One original may turn up in several projects. Search and suggestions go by who holds it."""

    id = AutoField()
    original_id = IntegerField()
    project = TextField()  # empty where it is not known
    session = TextField()
    label = TextField()
    source = TextField()
    time = FloatField()
