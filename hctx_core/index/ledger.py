"""The ledger: a row for each model request. Every figure about the proxy comes from here.

Rows are added and deleted, never changed. Triggers keep their running totals in the table `tally`.
"""

import math
import time
from datetime import date
from typing import Any, Literal, NamedTuple

from peewee import AutoField, BooleanField, Case, FloatField, IntegerField, TextField, fn

from hctx_core.index.database import database, open_index
from hctx_core.index.tables import Table

_ASKING_WITHIN = 300  # seconds between a request and a tool call that its reply made
_OBSERVED_FOR = 7 * 86_400  # seconds for which a cache's behaviour counts as known
_SHORTEST_LIFETIME = 240  # seconds; a miss after a shorter pause has another cause than expiry
HOOK = "hook:"  # starts the name under which a hook records its bytes in `tool_use`

_KEPT_OUT = """SELECT coalesce(sum(calls), 0), coalesce(sum(taken), 0), coalesce(sum(returned), 0)
               FROM tool_use WHERE day >= ? AND project = coalesce(?, project) AND (instr(tool, ?) = 1) = ?"""

_QUARTER_HOUR, _DAY = 900, 86_400  # the spans of the tallies
_COLUMNS = """time, project, session, client, reason,
              new_fold, recalls, input, cache_read, output, direct_input, cost, direct_cost"""
# The rows of a period: the tallies that lie wholly inside it, and the single requests before the first tally.
_COUNTED = f"""(
    SELECT {_COLUMNS}, nullif(price, -1) AS dollars, requests FROM tally
    WHERE span = :span AND time >= :first_tally
    UNION ALL SELECT {_COLUMNS}, dollars, 1 FROM request WHERE time >= :since AND time < :first_tally
) WHERE project = coalesce(:project, project) AND session = coalesce(:session, session)"""
# The fields of `Totals` after the first, over requests and tallies alike.
SUMS = """coalesce(sum(new_fold), 0), coalesce(sum(recalls), 0), coalesce(sum(input), 0),
    coalesce(sum(cache_read), 0), coalesce(sum(output), 0), coalesce(sum(direct_input), 0),
    total(cost), total(direct_cost), sum(cost * dollars / 1e6), sum((direct_cost - cost) * dollars / 1e6),
    total(cost * (dollars IS NULL)), total(direct_cost * (dollars IS NULL))"""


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
    status = IntegerField(default=0)  # 0 where the client hung up first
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
    # The price of a million plain input tokens. Null where it is unknown, or on a subscription.
    dollars = FloatField(null=True)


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
    unpriced_cost: float  # the part of `cost` that `dollars` leaves out
    unpriced_direct_cost: float

    @property
    def estimated_saving(self) -> float:
        """The share of the bill saved, net. A loss is negative.

        Models count by their prices. A request with no price counts at the mean price of the others.
        """
        cost, direct = self.cost, self.estimated_direct_cost
        if self.dollars:
            mean_price = self.dollars / (self.cost - self.unpriced_cost)
            cost = self.dollars + self.unpriced_cost * mean_price
            direct = (
                self.dollars + (self.estimated_dollars_saved or 0) + self.unpriced_direct_cost * mean_price
            )
        return 1 - cost / direct if direct else 0.0

    @property
    def estimated_tokens_avoided(self) -> int:
        return self.estimated_direct_tokens - self.input_tokens

    @property
    def cache_hit_rate(self) -> float:
        return self.cached_tokens / self.input_tokens if self.input_tokens else 0.0

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {
            "estimated_saving": self.estimated_saving,
            "estimated_tokens_avoided": self.estimated_tokens_avoided,
            "cache_hit_rate": self.cache_hit_rate,
        }


class KeptOut(NamedTuple):
    """Bytes of output that the tools or hooks took in, and bytes that they put into the context."""

    calls: int
    taken: int
    returned: int

    @property
    def net(self) -> int:
        return self.taken - self.returned


def record(**fields: Any) -> None:
    open_index()
    Request.insert(**fields).execute()


def within(since: float, project: str | None = None, session: str | None = None) -> list[Any]:
    open_index()
    wanted = ((Request.project, project), (Request.session, session))
    return [Request.time >= since, *(column == value for column, value in wanted if value is not None)]


def totals(since: float = 0, project: str | None = None, session: str | None = None) -> Totals:
    (row,) = _counted(f"coalesce(sum(requests), 0), {SUMS}", "", since, project, session)
    return Totals(*row)


def totals_by(
    grouping: Literal["day", "project", "client"], since: float = 0, project: str | None = None
) -> dict[str, Totals]:
    """Days are local and in order. The others come most expensive first."""
    key, order, span = str(grouping), "sum(direct_cost) DESC", _DAY
    if grouping == "day":
        key, order, span = "date(time, 'unixepoch', 'localtime')", "1", _QUARTER_HOUR
    rows = _counted(
        f"{key}, sum(requests), {SUMS}", f"GROUP BY 1 ORDER BY {order}", since, project, span=span
    )
    return {name: Totals(*row) for name, *row in rows}


def reasons(since: float = 0, project: str | None = None) -> dict[str, int]:
    """Why requests were not folded, the most frequent first."""
    return dict(
        _counted("reason, sum(requests)", "AND reason != '' GROUP BY 1 ORDER BY 2 DESC", since, project)
    )


def _counted(
    columns: str, ending: str, since: float, project: str | None, session: str | None = None, span: int = _DAY
) -> list[Any]:
    open_index()
    period = {"since": since, "span": span, "first_tally": math.ceil(since / span) * span}
    values = period | {"project": project, "session": session}
    return list(database.execute_sql(f"SELECT {columns} FROM {_COUNTED} {ending}", values))


def kept_out(since: float = 0, project: str | None = None, *, by_hooks: bool) -> KeptOut:
    """These are counted by the day, so the whole of `since`'s day is included."""
    open_index()
    day = date.fromtimestamp(since).isoformat() if since else ""
    (row,) = database.execute_sql(_KEPT_OUT, (day, project, HOOK, by_hooks))
    return KeptOut(*row)


def latest_context(project: str, session: str) -> tuple[int, int]:
    """The tokens and window of the asker's last request; zeros if we cannot tell which conversation asks."""

    def latest(*conditions: Any) -> list[Request]:
        query = Request.select().where(*conditions, Request.input > 0, Request.conversation != "")
        return list(query.order_by(Request.id.desc()).limit(20))

    if session and (rows := latest(*within(0, session=session))):
        return rows[0].input, rows[0].window
    # The proxy may know the session by another id. Then it is the project's only active conversation.
    rows = latest(*within(time.time() - _ASKING_WITHIN, project))
    if len({row.conversation for row in rows}) == 1:
        return rows[0].input, rows[0].window
    return 0, 0


def direct_input_of(near: float, tokens: int) -> int | None:
    """For a request of this size at about this time: its estimated tokens without us, if we saw it."""
    same = (*within(near - _ASKING_WITHIN), Request.time <= near + _ASKING_WITHIN, Request.input == tokens)
    direct: int | None = Request.select(Request.direct_input).where(*same, Request.direct_input > 0).scalar()
    return direct


def observed_lifetime(host: str, model: str) -> float | None:
    """The shortest pause after which this model's cache was lost, among those longer than any it survived."""
    recent = (*within(time.time() - _OBSERVED_FOR), Request.host == host, Request.model == model)
    longest_held = (
        Request.select(fn.MAX(Case(Request.cache_held, [(1, Request.pause)], 0))).where(*recent).scalar()
    )
    lost = Request.select(fn.MIN(Request.pause)).where(*recent, Request.cache_held == 0)
    shortest: float | None = lost.where(Request.pause > max(longest_held or 0, _SHORTEST_LIFETIME)).scalar()
    return shortest
