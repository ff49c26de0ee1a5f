"""What we have saved in a session. It reads the index directly: peewee takes longer than the line may."""

import os
import sqlite3

from hctx_core.hooks import files

# As in the ledger's totals, a request with no price counts at the mean price of the others.
_BILL = """WITH mine AS (SELECT cost, direct_cost, dollars FROM request WHERE session = ?),
                mean AS (SELECT total(cost * dollars) / total(cost) AS price FROM mine WHERE dollars > 0)
           SELECT total(cost * coalesce(dollars, price, 1)),
                  total(direct_cost * coalesce(dollars, price, 1)) FROM mine, mean"""
_KEPT_OUT = "SELECT total(taken - returned) FROM tool_use WHERE session = ?"
# More than one, since a request on the side may have a reason of its own.
_LATEST_REASONS = "SELECT reason FROM request WHERE session = ? ORDER BY id DESC LIMIT 3"


def saving(session: str) -> str:
    """Empty if there is nothing to tell."""
    path = os.path.join(files.home_folder(), "data", "index.sqlite")
    if not (session and os.path.isfile(path)):
        return ""
    try:
        index = sqlite3.connect(path, timeout=0.02)
        cost, direct = index.execute(_BILL, (session,)).fetchone()
        (kept_out,) = index.execute(_KEPT_OUT, (session,)).fetchone()
        reasons = [reason for (reason,) in index.execute(_LATEST_REASONS, (session,))]
    except (sqlite3.Error, UnicodeError):
        return ""
    if len(reasons) > 1 and all(reasons):
        return "Not folded: see hctx status"
    if direct and (share := round((1 - cost / direct) * 100)):
        return f"{'Saved' if share > 0 else 'Lost'} ~{abs(share)}%"
    return f"Kept out {kept_out / 1000:,.0f} KB" if kept_out >= 1000 else ""
