"""The lines of a tool's output that are worth remembering. No line is quoted only because it came first."""

import re

from hctx_addons.engine.summary.code_lines import is_rare, words_in
from hctx_addons.engine.summary.notes import SHOWN, Piece
from hctx_core.digest import digest, lines_of
from hctx_core.digest.excerpt import clip
from hctx_core.digest.signs import Sign, is_total, sign_of

SHORT = 260  # characters of an output that is quoted whole
_LONGEST_LINE = 180
_ECHOED_SCRIPT = re.compile(r"(?:\[[\w:.-]+\] )?[$>] (?!\S+@\d)\w")  # `npm run check` shows what it runs
_BANNER = re.compile(r"> \S+@\d")  # npm's line with the package's name and version
_NOTHING_RAN = re.compile(r"\b0 (?:passed|tests)\b")
_MOST_TOTALS, _MOST_TAKEN_UP, _MOST_SCANNED = 2, 3, 400


def whole(output: str, worth: float) -> list[Piece]:
    return _pieces({at: (line, worth) for at, line in enumerate(lines_of(output)) if line.strip()})


def of_a_failure(output: str, source: str, worth: float) -> list[Piece]:
    """What a digest picks first goes with the call's own line, and a little more fades sooner."""
    if len(output) <= SHORT:
        return whole(output, worth)
    first, more = (
        {pick.position: pick.text for pick in digest(output, budget, source, True).shown}
        for budget in (200, 520)
    )
    texts = first | more  # the smaller digest clips its lines sooner, often before their point
    return _pieces(
        {at: (text, worth if at in first else worth * 0.6) for at, text in texts.items() if text != "FAIL"}
    )


def of_a_run(output: str, worth: float, is_first_run: bool) -> tuple[list[Piece], list[str]]:
    """The lines of its verdict, and our own words for totals that are too many to quote.

    Of several totals, one alone would speak for parts that it did not count.
    """
    if len(output) <= SHORT:
        pieces = [piece for piece in whole(output, worth) if not _BANNER.match(piece.text)]
        return [piece for piece in pieces if is_first_run or not _ECHOED_SCRIPT.match(piece.text)], []
    lines = lines_of(output)
    totals, chosen, verdict = _totals(lines), {}, []
    if len(totals) <= _MOST_TOTALS:
        chosen = {at: (lines[at], worth) for at in totals}
    elif all(sign_of(lines[at].strip()) <= Sign.WARNING for at in totals):
        verdict = [f"no failure in {len(totals)} totals"]
    if is_first_run:
        script = next((at for at, line in enumerate(lines[:4]) if _ECHOED_SCRIPT.match(line)), None)
        if script is not None:
            chosen[script] = lines[script], max(worth, 48)
    return _pieces(chosen), verdict


def _totals(lines: list[str]) -> list[int]:
    return [
        at
        for at, line in list(enumerate(lines))[-_MOST_SCANNED:]
        if (is_total(line.strip()) or sign_of(line.strip()) is Sign.FAILED_TOTAL)
        and not _NOTHING_RAN.search(line)
    ]


def taken_up(output: str, asked: str, talk: frozenset[str], worth: float) -> list[Piece]:
    """The lines with rare words that the conversation went on to use, and the call did not ask for."""
    unused = set(talk).difference(words_in(asked))
    chosen = {}
    for at, line in enumerate(lines_of(output[:40_000])[:_MOST_SCANNED]):
        words = {word for word in words_in(line[:400]) if word in unused and is_rare(word)}
        if words and len(line) < 2 * _LONGEST_LINE:
            unused -= words
            chosen[at] = line.strip(), worth + 2 * min(3, len(words))
    best = sorted(chosen, key=lambda at: -chosen[at][1])[:_MOST_TAKEN_UP]
    return _pieces({at: chosen[at] for at in best})


def _pieces(lines: dict[int, tuple[str, float]]) -> list[Piece]:
    return [
        Piece(SHOWN, clip(text.rstrip(), SHORT if len(lines) == 1 else _LONGEST_LINE), round(worth, 1), at)
        for at, (text, worth) in sorted(lines.items())
    ]
