"""What a launch tells the user before and after the client runs."""

from collections.abc import Iterator
from typing import Any

from hctx_core import home
from hctx_core.clients import Client, folds_subscription
from hctx_core.clients.client import Recipe
from hctx_core.config import Config
from hctx_core.figures import counted, money, money_saved, net_saving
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
    if not (plan and any(map(settings.is_set, plan.signs))) or route.own_endpoint:
        return
    if route.moved and not plan.signature:  # the client uses an API key, not the subscription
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


def closing(client: Client, recipe: Recipe, outcome: dict[str, Any]) -> Iterator[str]:
    totals = outcome["totals"]
    if not totals["requests"]:
        yield "Nothing was saved: no request that we can read went to a model."
    elif outcome["folded"]:
        yield f"{counted(totals['folds'], 'fold')}; {_against_direct(totals)}."
        if outcome["outgrew_window"]:
            how = (
                f"with: hctx launch {client.id} {recipe.resume}" if recipe.resume else "under `hctx launch`."
            )
            yield f"Unfolded, this conversation no longer fits the model's window. Resume it {how}"
    elif not outcome["answered"]:
        yield f"Nothing was saved: {outcome['reason'] or 'no request succeeded'}."
    elif outcome["reason"] and not totals["estimated_saving"]:
        yield f"Nothing was saved: {outcome['reason']}."
    else:  # shorter tool definitions save, and our own tools cost, from the first request on
        why = outcome["reason"] or "the conversation stayed too short"
        yield f"No fold: {why}; {_against_direct(totals)}."


def _against_direct(totals: dict[str, Any]) -> str:
    sent, direct = totals["input_tokens"], totals["estimated_direct_tokens"]
    if not sent:
        return "the provider reported no usage, so the saving is not known"
    line = (
        f"{sent:,} input tokens instead of an estimated {direct:,}; {net_saving(totals['estimated_saving'])}"
    )
    if (saved := totals["estimated_dollars_saved"]) is None:
        return line
    if totals["unpriced_cost"]:  # those count in the share but not in the money, so the signs may differ
        return f"{line} ({money_saved(saved)} where the price is known)"
    return f"{line} ({money(abs(saved))})"
