"""Replaying a list of files, and what is shown of the result."""

import locale
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from hctx_addons.dashboard import rendering
from hctx_cli.replay.bill import Bill
from hctx_cli.replay.runs import RECALL_RATES, Replay
from hctx_cli.replay.transcripts import read_transcript
from hctx_cli.replay.transcripts.recording import Recording
from hctx_core import HctxError
from hctx_core.config import Config
from hctx_core.figures import money

PAGE_MARK = "<!-- hctx replay -->"  # starts the page, so that a later run may replace it
_CHARTS = 10
_RATES = ", ".join(f"{rate:.0%}" for rate in RECALL_RATES.values())
CAVEAT = (
    "These are estimates, at list prices. No model ran: the agent is assumed to take the same steps, and to "
    "open a reference on {rates} of folded requests. Output, cache rewrites and our own tools are counted."
)

SAVED = "With your profile, {profile}, the bill would have been an estimated {share} lower{money}."
LOST = "With your profile, {profile}, the bill would have been an estimated {share} higher{money}."
UNPRICED = "That leaves out the models with no known price. In tokens, they would have cost {share} as much."


class Replayed(NamedTuple):
    folder: str
    model: str
    direct: Bill
    folded: Bill  # under the user's own profile


@dataclass
class Outcome:
    profile: str
    requests: int = 0
    already_folded: int = 0  # conversations that were recorded behind the proxy
    direct: Bill = field(default_factory=Bill)
    folded: dict[str, Bill] = field(default_factory=lambda: {profile: Bill() for profile in RECALL_RATES})
    conversations: list[Replayed] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def replay_files(files: list[Path], config: Config, progress: Callable[[float], None]) -> Outcome:
    """`progress` is told how many more bytes are done. A file that cannot be used is a warning."""
    outcome = Outcome(config["profile"])
    counted: set[str] = set()
    for file in files:
        try:
            recordings, unreadable = read_transcript(file)
        except HctxError as error:
            outcome.warnings.append(str(error))
            continue
        if unreadable:
            outcome.warnings.append(f"{file}: {unreadable} of its lines could not be read")
        share = file.stat().st_size / len(RECALL_RATES) / (sum(len(each.turns) for each in recordings) or 1)
        for recording in recordings:
            try:
                _add(outcome, recording, config, counted, partial(progress, share))
            except (HctxError, LookupError, TypeError, ValueError, AttributeError) as error:
                outcome.warnings.append(f"{file}: a conversation was left out: {error!r}")
    return outcome


def _add(
    outcome: Outcome, recording: Recording, config: Config, counted: set[str], progress: Callable[[], None]
) -> None:
    replay = Replay(recording, config, counted)
    if not any(replay.billed):
        return
    direct, folded = replay.direct(), {name: replay.folded(name, progress) for name in RECALL_RATES}
    outcome.requests += sum(replay.billed)
    if replay.was_folded:
        outcome.already_folded += 1
    outcome.direct.add(direct)
    for profile, bill in folded.items():
        outcome.folded[profile].add(bill)
    model = recording.turns[-1].model
    outcome.conversations.append(Replayed(recording.folder, model, direct, folded[outcome.profile]))


def verdict(outcome: Outcome) -> Iterator[tuple[str, dict[str, str]]]:
    """The opening sentences, each with the values for its blanks, so that the page can translate them."""
    direct, folded = outcome.direct, outcome.folded[outcome.profile]
    saving = 1 - folded.share_of(direct)
    amount = f" ({money(abs(direct.dollars - folded.dollars))})" if direct.dollars else ""
    blanks = {"profile": outcome.profile, "share": f"{abs(saving):.0%}", "money": amount}
    yield LOST if saving < 0 else SAVED, blanks
    if direct.dollars and direct.unpriced:
        yield UNPRICED, {"share": f"{folded.unpriced / direct.unpriced:.0%}"}


def describe(outcome: Outcome) -> Iterator[str]:
    direct = outcome.direct
    yield from (sentence.format(**blanks) for sentence, blanks in verdict(outcome))
    yield f"Conversations: {len(outcome.conversations):,}; requests: {outcome.requests:,}\n"
    yield f"{'':<13}{'Bill':>6}{'Money':>12}{'Peak context':>15}{'Compactions':>13}"
    baseline = "going direct" if outcome.already_folded else "as recorded"
    for name, bill in {baseline: direct, **outcome.folded}.items():
        share, dollars = bill.share_of(direct), money(bill.dollars) if direct.dollars else "-"
        avoided = direct.compactions - bill.compactions
        remarks = [f"{avoided} avoided"] if avoided > 0 else []
        if round(share, 2) > 1:
            remarks.append("a loss")
        remark = f"  ({', '.join(remarks)})" if remarks else ""
        yield f"{name:<13}{share:>6.0%}{dollars:>12}{bill.peak:>15,}{bill.compactions:>13,}{remark}"
    yield ""
    yield from textwrap.wrap(CAVEAT.format(rates=_RATES), 100)
    if outcome.already_folded:
        yield f"Already folded when recorded: {outcome.already_folded:,}. Their direct bill is an estimate."
    if unpriced := sorted({each.model for each in outcome.conversations if each.direct.unpriced}):
        yield f"Money leaves out the models with no known price: {', '.join(map(ascii, unpriced))}."


def as_html(outcome: Outcome) -> str:
    """A self-contained page. It holds figures, and no text of any conversation."""
    wished = (locale.getlocale()[0] or "").lower().replace("chinese", "zh")  # Windows spells it out
    costliest = sorted(outcome.conversations, key=lambda each: -each.direct.cost)[:_CHARTS]
    values = {"outcome": outcome, "costliest": costliest, "caveat": CAVEAT, "rates": _RATES}
    values["verdict"] = list(verdict(outcome))
    return f"{PAGE_MARK}\n" + rendering.render("replay", rendering.language_for(wished), **values)
