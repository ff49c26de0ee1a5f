"""The ledger read by conversation, by client and by launch."""

from collections.abc import Collection
from typing import NamedTuple

from peewee import SQL, fn

from hctx_core import HctxError
from hctx_core.index import transcripts
from hctx_core.index.database import database, open_index
from hctx_core.index.ledger import SUMS, Request, Totals, within


class Conversation(NamedTuple):
    """Described by its latest answered request. A fork or a rewind goes on under the same id."""

    id: str
    time: float
    project: str
    session: str
    client: str
    model: str
    steps: int
    fold: str | None
    totals: Totals
    title: str  # empty if it is not kept


class Point(NamedTuple):
    """One request in a chart of the context's size."""

    time: float
    tokens: int
    direct_tokens: int
    folded: bool = False
    recalled: bool = False
    cache_missed: bool = False


class Route(NamedTuple):
    """One client's requests to one model."""

    client: str
    host: str
    model: str
    time: float  # of the latest
    requests: int
    folded: int
    failed: int


class Outcome(NamedTuple):
    """What came of a launch's requests."""

    totals: Totals
    answered: bool
    folded: bool
    reason: str  # why requests were not folded: the reason that covers the most tokens
    outgrew_window: bool  # unfolded, it no longer fits


_ANSWERED = Request.status.between(200, 299)
_TOTALS = (fn.COUNT(Request.id), SQL(SUMS))
_SMALLEST_CACHED = 4096  # tokens; some models cache no shorter prompt


def conversations(since: float = 0, project: str | None = None, *, named: str = "") -> list[Conversation]:
    """The latest first. `named` is the start of a conversation's id, or of a session's.

    The period and the project choose conversations. Each comes with its figures from its start.
    """
    chosen = [*within(0), Request.conversation != "", _ANSWERED]
    if since or project is not None:
        active = Request.select(Request.conversation).where(*within(since, project))
        chosen.append(Request.conversation.in_(active))
    if named:
        # Ranges rather than LIKE, so that the indexes serve.
        last = named + "\U0010ffff"
        starts = Request.conversation.between(named, last) | Request.session.between(named, last)
        chosen.append(Request.conversation.in_(Request.select(Request.conversation).where(starts)))
    # Beside a lone MAX, SQLite takes the plain columns from the row that has it.
    latest = (Request.time, Request.project, Request.session, Request.client, Request.model, Request.steps)
    query = Request.select(fn.MAX(Request.id), Request.conversation, *latest, Request.fold, *_TOTALS)
    rows = sorted(database.execute(query.where(*chosen).group_by(Request.conversation)), reverse=True)
    titles = transcripts.titles()
    return [Conversation._make((*row[1:9], Totals(*row[9:]), titles.get(row[1], ""))) for row in rows]


def one_conversation(named: str) -> Conversation:
    """By the start of its id or its session's. A session means its longest; the others are sub-agents'."""
    found = conversations(named=named) if named else []
    if not found:
        raise HctxError(f"no conversation or session has an id that starts with {named!r}")
    sessions = {each.session for each in found}
    if len(found) > 1 and (len(sessions) > 1 or not sessions.pop().startswith(named)):
        raise HctxError(f"{named!r} fits several: {', '.join(each.id for each in found[:10])}")
    return max(found, key=lambda each: each.steps)


def totals_by_model(since: float, project: str | None) -> dict[str, Totals]:
    """The most expensive first."""
    query = Request.select(Request.model, *_TOTALS).where(*within(since, project)).group_by(Request.model)
    rows = database.execute(query.order_by(fn.SUM(Request.direct_cost).desc()))
    return {model: Totals(*totals) for model, *totals in rows}


def timeline(conversation: str) -> list[Point]:
    columns = (Request.time, Request.input, Request.direct_input, Request.new_fold, Request.recalls)
    query = Request.select(*columns, Request.cache_held).order_by(Request.id)
    rows = database.execute(query.where(*within(0), Request.conversation == conversation, Request.input > 0))
    points: list[Point] = []
    direct = 0
    for time, tokens, direct_input, new_fold, recalls, cache_held in rows:
        direct = direct_input or direct  # without us, a recall would not have been sent
        missed = cache_held == 0 and bool(points) and points[-1].tokens >= _SMALLEST_CACHED
        points.append(Point(time, tokens, direct, bool(new_fold), bool(recalls), missed))
    return points


def version() -> str:
    """A stamp that changes with each new or purged request. The dashboard polls it."""
    open_index()
    query = "SELECT (SELECT max(time) FROM request), total(requests) FROM tally WHERE span = 86400"
    return "{}-{}".format(*database.execute_sql(query).fetchone())


def outcome(sessions: Collection[str], since: float) -> Outcome:
    for_a_model = (Request.model != "") | (Request.status != 0)  # not the client's telemetry
    turns = Request.select().where(*within(since), Request.session.in_(list(sessions)), for_a_model)
    (sums,) = database.execute(turns.select(*_TOTALS))
    # Titles and the like are never folded, so the reason that counts is the one with the most tokens.
    weights = fn.SUM(Request.input).desc(), fn.MAX(Request.model).desc()
    usual = turns.select(Request.reason).group_by(Request.reason).order_by(*weights).scalar()
    largest = turns.order_by(Request.unfolded.desc()).first()
    return Outcome(
        Totals(*sums),
        answered=turns.where(_ANSWERED).exists(),
        folded=turns.where(Request.fold.is_null(False)).exists(),
        reason=usual or (largest.reason if largest else ""),  # a provider refuses only long requests
        outgrew_window=bool(largest and largest.unfolded > largest.window > 0),
    )


def outgrown(since: float) -> list[Request]:
    """The last request of each conversation that fits its window only when folded, the latest first."""
    measured = [*within(since), Request.unfolded > 0, Request.conversation != ""]
    last = Request.select(fn.MAX(Request.id)).where(*measured).group_by(Request.conversation)
    query = Request.select().where(
        Request.id.in_(last), Request.unfolded > Request.window, Request.window > 0
    )
    return list(query.order_by(Request.time.desc()))


def routes(since: float = 0) -> list[Route]:
    """The latest first."""
    route, latest = (Request.client, Request.host, Request.model), fn.MAX(Request.time)
    counts = (fn.COUNT(Request.id), fn.COUNT(Request.fold), fn.SUM(Request.status >= 400))
    query = Request.select(*route, latest, *counts).where(*within(since)).group_by(*route)
    return [Route(*row) for row in database.execute(query.order_by(latest.desc()))]


def reasons_by_client(since: float = 0) -> dict[str, dict[str, int]]:
    count = fn.COUNT(Request.id)
    query = Request.select(Request.client, Request.reason, count).where(*within(since), Request.reason != "")
    found: dict[str, dict[str, int]] = {}
    for client, reason, times in database.execute(
        query.group_by(Request.client, Request.reason).order_by(count.desc())
    ):
        found.setdefault(client, {})[reason] = times
    return found
