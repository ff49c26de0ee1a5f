"""The table of bills."""

from collections import Counter

from billing.meter import Account
from billing.sessions import Session

_ROW = "{:12} {:24} {:>5} {:>7} {:>9} {:>12} {:>9}  {}"
HEAD = _ROW.format(
    "Plan", "Contender", "Bill", "Tokens", "Look-ups", "Compactions", "Refusals", "Worst session"
)


def rows(
    plan: str, contender: str, sessions: list[Session], own: list[Account], direct: list[Account], each: bool
) -> list[str]:
    """A session that broke off would look cheap, so it is named and left out of the ratios on both sides."""
    runs = list(zip((session.name for session in sessions), own, direct, strict=True))
    whole = [run for run in runs if not (run[1].failure or run[2].failure)]
    lines = [_ROW.format(plan, contender, *"-----", "none was played to its end")]
    if whole:
        _, ours, theirs = zip(*whole, strict=True)
        worst, name = max((mine.cost / other.cost, name) for name, mine, other in whole)
        note = "" if own is direct else f"{worst:.2f} {name}"
        lines = [_ROW.format(plan, contender, *_figures(ours, theirs), note)]
    if each:
        lines += [_ROW.format("", f"  {name:.22}", *_figures([a], [b]), "") for name, a, b in whole]
    lines += [
        f"  Left out: {name} broke off at {mine.failure:.300}" for name, mine, _ in runs if mine.failure
    ]
    refusals = Counter(message for account in own for message in account.refusals)
    lines += [f"  Refused {times} times: {message}" for message, times in refusals.most_common(3)]
    return [line.rstrip() for line in lines]


def _figures(own: list[Account], direct: list[Account]) -> list[object]:
    def total(field: str, accounts: list[Account] = own) -> float:
        return sum(getattr(account, field) for account in accounts)

    return [
        f"{total('cost') / total('cost', direct):.3f}",
        f"{total('tokens') / total('tokens', direct):.3f}",
        f"{total('looked_up') / total('steps'):.1%}",
        total("compactions"),
        sum(len(account.refusals) for account in own),
    ]
