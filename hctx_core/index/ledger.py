"""The ledger: a row for each model request. Every figure about the proxy comes from here."""

import time
from typing import Any, NamedTuple

from peewee import AutoField, BooleanField, Case, FloatField, IntegerField, TextField, fn

from hctx_core.index.database import database, open_index
from hctx_core.index.tables import Table

_OBSERVED_FOR = 7 * 86_400  # seconds for which a cache's behaviour counts as known


class Request(Table):
    id = AutoField()
    time = FloatField(default=time.time)
    conversation = TextField(default="")
    project = TextField(default="")
    session = TextField(default="")
    client = TextField(default="")
    host = TextField(default="")
    model = TextField(default="")
    window = IntegerField(default=0)
    steps = IntegerField(default=0)  # in the history as the client sent it
    status = IntegerField(default=0)  # 0 where no reply came
    reason = TextField(default="")  # why it could not be folded
    fold = TextField(null=True)
    new_fold = BooleanField(default=False)
    recalls = IntegerField(default=0)
    pause = FloatField(null=True)  # seconds since the conversation's last request
    cache_held = BooleanField(null=True)  # whether the cache outlasted that pause, where that shows
    # As the provider reported them.
    input = IntegerField(default=0)
    cache_read = IntegerField(default=0)
    cache_write = IntegerField(default=0)
    cache_write_hour = IntegerField(default=0)
    output = IntegerField(default=0)
    cost = FloatField(default=0)  # in plain input tokens
    # Estimates of the same without us.
    unfolded = IntegerField(default=0)  # tokens in the request as the client sent it
    direct_input = IntegerField(default=0)
    direct_cost = FloatField(default=0)
    dollars = FloatField(
        null=True
    )  # for a million plain input tokens; null where unknown, or on a subscription


class Totals(NamedTuple):
    requests: int
    folds: int
    recalls: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    estimated_direct_tokens: int
    cost: float
    estimated_direct_cost: float
    dollars: float | None  # of the requests whose price is known
    estimated_dollars_saved: float | None

    @property
    def estimated_saving(self) -> float:
        """The share of the bill saved, net. A loss is negative."""
        return 1 - self.cost / self.estimated_direct_cost if self.estimated_direct_cost else 0.0


def record(**fields: Any) -> None:
    open_index()
    Request.insert(**fields).execute()


def _within(since: float, project: str | None, session: str | None) -> list[Any]:
    open_index()
    wanted = ((Request.project, project), (Request.session, session))
    return [Request.time >= since, *(column == value for column, value in wanted if value is not None)]


def totals(since: float = 0, project: str | None = None, session: str | None = None) -> Totals:
    counted = (Request.new_fold, Request.recalls, Request.input, Request.cache_read, Request.output)
    summed = (*counted, Request.direct_input, Request.cost, Request.direct_cost)
    query = Request.select(
        fn.COUNT(Request.id),
        *(fn.COALESCE(fn.SUM(column), 0).coerce(False) for column in summed),
        fn.SUM(Request.cost * Request.dollars / 1e6),
        fn.SUM((Request.direct_cost - Request.cost) * Request.dollars / 1e6),
    )
    return Totals(*query.where(*_within(since, project, session)).scalar(as_tuple=True))


def reasons(since: float = 0, project: str | None = None, session: str | None = None) -> dict[str, int]:
    """Why requests were not folded, the most frequent first."""
    count = fn.COUNT(Request.id)
    query = Request.select(Request.reason, count)
    query = query.where(Request.reason != "", *_within(since, project, session))
    return dict(database.execute(query.group_by(Request.reason).order_by(count.desc())))


def observed_lifetime(host: str, model: str) -> float | None:
    """The shortest pause that this model's cache was never seen to outlast."""
    recent = (*_within(time.time() - _OBSERVED_FOR, None, None), Request.host == host, Request.model == model)
    longest_held = (
        Request.select(fn.MAX(Case(Request.cache_held, [(1, Request.pause)], 0))).where(*recent).scalar()
    )
    lost = Request.select(fn.MIN(Request.pause)).where(*recent, Request.cache_held == 0)
    shortest: float | None = lost.where(Request.pause > max(longest_held or 0, 240)).scalar()
    return shortest
