"""What to do about each reason for which a request was not folded: for the dashboard, status and doctor.

The reasons are spelt as the ledger stores them, since `hctx status` does not load the proxy's code.
"""

import re
from typing import NamedTuple

from hctx_core.config import Config

_REPORT = "The turn went on without the fold. Run hctx doctor --report, and send that file with a bug report."
_UNREAD = "It was relayed unread. If it is most requests, turn off the client's compression of requests."
RESUME = "To go on: hctx resume"
SWITCH_ON = "To fold again: hctx config set compression.enabled true"

# Each reason with its remedy, and whether something is wrong rather than the client's or provider's choice.
REMEDIES: dict[str, tuple[str, bool]] = {
    "compression.enabled is false": (SWITCH_ON, True),
    "folding is paused (hctx resume)": (RESUME, True),
    "the request has no decompress tool": (
        "Normal for titles and restricted sub-agents. If it is most requests, start the client with hctx "
        "launch. For an agent that declares no tools: hctx config set compression.serveTools always",
        False,
    ),
    "the request is signed over its body": (
        "A changed body would be refused. Use a model with an API key (on Bedrock, a bearer key). For a "
        "Claude subscription, start the client with hctx launch.",
        False,
    ),
    "the format is not one that we know": (
        "If the model's API is at an unusual path, name its format in the base URL: /bili/openai/URL, "
        "/bili/anthropic/URL or /bili/responses/URL. In place of a private API, use a model with your "
        "own key.",
        False,
    ),
    "the provider holds the history": (
        "The client sends only its newest message. If it has a setting to store nothing at the provider, "
        "turn that on.",
        False,
    ),
    "the request came from a web page": (
        "A browser's requests are never changed. Use a local client.",
        False,
    ),
    "clients.{client}.foldSubscription is not true": (
        "Use an API key, or accept the risk to the account: "
        "hctx config set clients.{client}.foldSubscription true",
        False,
    ),
    "the body unpacks to over {size} MB, and over {times} times its size": (_UNREAD, False),
    "the body's content encoding is not one that we know": (_UNREAD, False),
    "the body does not match its content encoding": (_UNREAD, False),
    "the index could not be used": ("Run hctx doctor, and see its checks of the index and the disk.", True),
    "the provider refused the folded request": (_REPORT, True),
    "a fault in hctx (see the log)": (_REPORT, True),
}


class Remedy(NamedTuple):
    """The texts still have their blanks, so that they can be translated."""

    reason: str
    advice: str
    blanks: dict[str, str]
    is_wrong: bool

    @property
    def text(self) -> str:
        return self.advice.format(**self.blanks)


def remedy_for(reason: str) -> Remedy:
    """Its advice is empty for a reason that only another release gives."""
    for known, (advice, is_wrong) in REMEDIES.items():
        pattern = re.sub(r"\\{(\w+)\\}", r"(?P<\1>[\\w-]+)", re.escape(known))
        if found := re.fullmatch(pattern, reason):
            return Remedy(known, advice, found.groupdict(), is_wrong)
    return Remedy(reason, "", {}, False)


def remedy_still_due(reason: str, config: Config) -> Remedy:
    """Past requests keep their reason, but it needs no advice once the user has turned folding on again."""
    remedy = remedy_for(reason)
    is_followed = {
        SWITCH_ON: config["compression.enabled"],
        RESUME: not (config["compression.paused"] or config["compression.pausedProjects"]),
    }
    return remedy._replace(advice="", is_wrong=False) if is_followed.get(remedy.advice) else remedy
