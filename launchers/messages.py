"""What a launch tells the user before and after the client runs."""

from collections.abc import Collection, Iterator

from peewee import fn

from hctx_core import home
from hctx_core.clients import Client, folds_subscription
from hctx_core.clients.client import Recipe
from hctx_core.config import Config
from hctx_core.index import ledger
from hctx_core.index.ledger import Request
from launchers.client_settings import ClientSettings
from launchers.route import Route


def opening(
    client: Client, recipe: Recipe, settings: ClientSettings, route: Route, config: Config
) -> Iterator[str]:
    yield from dict.fromkeys(route.notes)
    if recipe.unreadable and route.own_endpoint:
        yield f"History is folded while you use your own model. {recipe.unreadable}"
    elif recipe.unreadable:
        yield f"{recipe.unreadable} To have history folded, {recipe.remedy}."
    plan = client.subscription
    if not (plan and any(map(settings.is_set, plan.signs))) or route.moved or route.own_endpoint:
        return
    switch = f"hctx config set clients.{client.id}.foldSubscription"
    said = home.state_folder() / "clients" / client.id / "subscription-explained"
    if folds_subscription(client, config) and not said.exists():
        home.private_file(said)
        yield (
            f"On your {plan.name}, old steps in each request are replaced with summaries, and cache "
            "marks and old thinking are adjusted to match. Your login passes through and is not stored. "
            f"To turn this off: {switch} false"
        )
    elif not (plan.folded or folds_subscription(client, config)):
        yield (
            f"Requests on your {plan.name} pass untouched: rewriting them may put the account at risk. "
            f"Use an API key to have them folded, or accept the risk: {switch} true"
        )


def closing(client: Client, recipe: Recipe, sessions: Collection[str], since: float) -> Iterator[str]:
    totals = [ledger.totals(since, session=session) for session in sessions]
    turns = Request.select().where(Request.time >= since, Request.session.in_(list(sessions)))
    turns = turns.where((Request.model != "") | (Request.status != 0))  # not the client's telemetry
    if not turns.exists():
        yield "Nothing was saved: no request that we can read went to a model."
    elif not turns.where(Request.fold.is_null(False)).exists():
        answered = turns.where(Request.status.between(200, 299)).exists()
        otherwise = "the conversation stayed too short to fold" if answered else "no request succeeded"
        # Titles and the like are never folded, so the reason that counts is the one with the most tokens.
        weights = fn.SUM(Request.input).desc(), fn.MAX(Request.model).desc()
        reason = turns.select(Request.reason).group_by(Request.reason).order_by(*weights).scalar()
        yield f"Nothing was saved: {reason or otherwise}."
    else:
        yield _saving(totals)
        largest = turns.order_by(Request.unfolded.desc()).get()
        if largest.unfolded > largest.window > 0:
            yield (
                "Unfolded, this conversation no longer fits the model's window. "
                + (
                    f"Resume it with: hctx launch {client.id} {recipe.resume}"
                    if recipe.resume
                    else "Resume it under `hctx launch`."
                )
            )


def _saving(totals: list[ledger.Totals]) -> str:
    sent, direct = sum(t.input_tokens for t in totals), sum(t.estimated_direct_tokens for t in totals)
    cost, direct_cost = sum(t.cost for t in totals), sum(t.estimated_direct_cost for t in totals)
    folds = sum(t.folds for t in totals)
    line = f"{folds} {'fold' if folds == 1 else 'folds'}; "
    line += f"{sent:,} input tokens instead of an estimated {direct:,}"
    priced = [t.estimated_dollars_saved for t in totals if t.estimated_dollars_saved is not None]
    if priced and direct_cost:
        outcome = "saving" if cost <= direct_cost else "loss"
        line += f"; an estimated net {outcome} of ${abs(sum(priced)):.2f} ({abs(1 - cost / direct_cost):.0%})"
    return f"{line}."
