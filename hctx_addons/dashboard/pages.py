"""What each page shows. A page is a function from what was asked to a template and its values."""

import secrets
import time
from collections.abc import Callable
from datetime import date, datetime
from typing import Any, NamedTuple
from urllib.parse import urlencode

from hctx_addons.dashboard import originals
from hctx_addons.dashboard.purges import Purges
from hctx_addons.engine import kept
from hctx_addons.engine.wire.view import note_for
from hctx_core import HctxError, remedies
from hctx_core.cleanup import erasure
from hctx_core.clients import CLIENTS
from hctx_core.config import Config
from hctx_core.index import activity, declared_tools, ledger, transcripts
from hctx_core.search import Scope, search

type Page = tuple[str, dict[str, Any]]

_ROWS = 50
_HITS = 30
_TITLE_HITS = 10
_PURGE_WAIT_SECONDS = 1  # most end within this, and then no progress need be shown


class Redirect(NamedTuple):
    target: str


class Raw(NamedTuple):
    content: bytes
    is_text: bool


class Asked(NamedTuple):
    query: dict[str, str]
    config: Config
    purges: Purges

    def number(self, name: str, default: int) -> int:
        text = self.query.get(name, "")
        return int(text) if text.isdecimal() and len(text) < 12 else default

    def period(self) -> tuple[int | str, float]:
        """The chosen number of days (0: all time) or "today", and the time at which that period starts."""
        if self.query.get("days") == "today":
            return "today", _midnight()
        days = min(self.number("days", 30), 3650)
        return days, time.time() - days * 86_400 if days else 0

    def paged[Row](self, rows: list[Row]) -> dict[str, Any]:
        skip = self.number("skip", 0)
        return {"rows": rows[skip : skip + _ROWS], "later": skip + _ROWS if skip + _ROWS < len(rows) else 0}


def _midnight() -> float:
    return datetime.combine(date.today(), datetime.min.time()).timestamp()


def overview(asked: Asked) -> Page:
    (days, since), project = asked.period(), asked.query.get("project")
    return "overview", {
        "days": days,
        "totals": ledger.totals(since, project),
        "since": since,
        "today": ledger.totals(_midnight(), project),
        "by_model": activity.totals_by_model(since, project),
        "sandbox": ledger.kept_out(since, project, by_hooks=False),
        "hooks": ledger.kept_out(since, project, by_hooks=True),
        "by_day": ledger.totals_by("day", since, project),
        "by_project": ledger.totals_by("project", since, project),
        "by_client": ledger.totals_by("client", since, project),
        **asked.paged(activity.conversations(since, project)),
    }


def conversation(asked: Asked) -> Page:
    try:
        found = activity.one_conversation(asked.query.get("id", ""))
    except HctxError:
        raise HctxError("No conversation has this id. It may have been purged.") from None
    stored = kept(found)
    fold = stored.fold
    return "conversation", {
        "conversation": found,
        "points": activity.timeline(found.id),
        "kept": stored,
        "gist": originals.gist,
        "pinned": [step + 1 for step in fold.pinned] if fold else [],
        "note": fold and note_for(fold, fold.tool),
    }


def original(asked: Asked) -> Page:
    """A page of its own, or just its content for a click that opens it in place."""
    query = asked.query
    line, match = asked.number("line", 1), asked.number("match", 0)
    opened = originals.opened(query.get("id", ""), line, match, query.get("q", ""))
    if "inline" in query:
        return "opened", opened
    return "original", opened | {"within": transcripts.all_holding(opened["id"])}


def raw(asked: Asked) -> Raw:
    return Raw(*originals.raw(asked.query.get("id", "")))


def version(_: Asked) -> Raw:
    """An open page asks for this, and fetches itself again when it has changed."""
    return Raw(activity.version().encode(), is_text=True)


def searching(asked: Asked) -> Page:
    if not (text := asked.query.get("q", "").strip()):
        return "search", {"text": "", "titled": [], "hits": [], "caveats": []}
    hits = search(text, Scope(None), _HITS)
    caveats = [caveat.split(": ", 1) for caveat in hits.caveats]
    titled = transcripts.titled(text.split())[:_TITLE_HITS]
    return "search", {"text": text, "titled": titled, "hits": hits, "caveats": caveats}


def clients(asked: Asked) -> Page:
    days, since = asked.period()
    routes: dict[str, list[activity.Route]] = {}
    for route in activity.routes(since):
        routes.setdefault(route.client, []).append(route)
    return "clients", {
        "days": days,
        "routes": routes,
        "reasons": activity.reasons_by_client(since),
        "definitions": declared_tools.by_client(since),
        "unseen": [client for client in CLIENTS if client.recipe and client.id not in routes],
        "config": asked.config,
        "remedies": remedies,
    }


def storage(asked: Asked) -> Page:
    purge, wanted = asked.purges.get(asked.query.get("once", "")), asked.query.get("session")
    sessions = [each for each in erasure.stored_sessions() if wanted in (None, each.session)]
    projects: dict[str, list[erasure.Stored]] = {}
    for stored in sessions:
        projects.setdefault(stored.project, []).append(stored)
    return "storage", {
        "erased": purge and purge.erased,
        "on_disk": erasure.size_on_disk(),
        "retention": asked.config["memory.retentionDays"],
        "projects": {} if wanted else projects,
        "main_one": transcripts.main_one,
        **asked.paged([stored for stored in sessions if stored.session]),
    }


def confirm_purge(asked: Asked) -> Page:
    choice = _choice(asked)
    later = erasure.continuations_of(choice.session) if choice.session else ()
    return "purge", {
        "extent": erasure.extent_of(choice),
        "continuations": later,
        "once": secrets.token_hex(8),
    }


def purge(asked: Asked) -> Redirect:
    once = asked.query.get("once") or secrets.token_hex(8)
    asked.purges.start(once, _choice(asked))
    return Redirect(f"purging?{urlencode({'once': once})}")


def purging(asked: Asked) -> Page | Redirect:
    once = asked.query.get("once", "")
    if not (running := asked.purges.get(once)):
        return Redirect("storage")
    running.join(_PURGE_WAIT_SECONDS)
    if running.is_alive():
        return "purging", {"done": running.texts_done, "total": running.texts}
    if not running.erased:
        raise HctxError("The purge failed. The proxy's log says why.")
    return Redirect(f"storage?{urlencode({'once': once})}")


def _choice(asked: Asked) -> erasure.Choice:
    days = asked.number("older", 0)
    before = max(0, time.time() - days * 86_400) if days else None
    choice = erasure.Choice(asked.query.get("project"), asked.query.get("session"), before)
    if choice == erasure.Choice() or ("older" in asked.query and not days):
        raise HctxError("Choose a project, a session or a number of days.")
    if choice.session and "continuations" in asked.query:
        return choice._replace(continuations=erasure.continuations_of(choice.session))
    return choice


PAGES: dict[tuple[str, str], Callable[[Asked], Page | Redirect | Raw]] = {
    ("GET", ""): overview,
    ("GET", "conversation"): conversation,
    ("GET", "ref"): original,
    ("GET", "raw"): raw,
    ("GET", "version"): version,
    ("GET", "search"): searching,
    ("GET", "clients"): clients,
    ("GET", "storage"): storage,
    ("GET", "purge"): confirm_purge,
    ("POST", "purge"): purge,
    ("GET", "purging"): purging,
}
