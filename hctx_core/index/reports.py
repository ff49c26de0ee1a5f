"""The figures behind `hctx status` and a launch's closing summary, as JSON that the proxy can serve."""

import time
from collections.abc import Callable
from typing import Any

from hctx_core import HctxError
from hctx_core.index import activity, ledger
from hctx_core.index.database import INDEX_ERRORS

_DAY = 86_400


def _status() -> dict[str, Any]:
    return {"totals": ledger.totals().as_json(), "not_folded_today": ledger.reasons(time.time() - _DAY)}


def _launch(sessions: list[str], since: float) -> dict[str, Any]:
    outcome = activity.outcome(sessions, since)
    return outcome._asdict() | {"totals": outcome.totals.as_json()}


_REPORTS: dict[str, Callable[..., dict[str, Any]]] = {"status": _status, "launch": _launch}


def report(name: str, **arguments: Any) -> dict[str, Any]:
    try:
        return _REPORTS[name](**arguments)
    except INDEX_ERRORS as error:
        raise HctxError(f"the index cannot be read: {error}") from None
