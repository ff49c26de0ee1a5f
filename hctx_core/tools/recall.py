"""The way back: from a reference to what it stands for."""

import codecs
import contextlib
import re
import time
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple, cast

from peewee import OperationalError

from hctx_core import HctxError
from hctx_core.index import originals
from hctx_core.index.database import database
from hctx_core.index.episodes import Episodes
from hctx_core.index.tables import OriginalRow
from hctx_core.masking import SURROUNDINGS, masked
from hctx_core.original import REF, SCHEME
from hctx_core.reader import MASKED_NOTE, Reader, note_disclosed
from hctx_core.text import from_bytes
from hctx_core.tools.lines import compile_pattern, matches, numbered, parse_ranges, within

_TOUCH_EVERY = 3600  # seconds; retention counts in days, and a read should seldom wait for a write
_LONGEST_KEY = 300  # lines
_MOST_SLIPS = 3  # characters by which a mistyped reference may differ from the one meant
_NUMBERED_IN_FULL = "(To open a line, give its leftmost number as `lines`, with `full`: true.)\n"


class Text(NamedTuple):
    text: str


class Media(NamedTuple):
    media_type: str
    content: bytes
    ref: str


def recall(
    ref: str,
    *,
    project: str,
    reader: Reader | None = None,
    full: bool = False,
    lines: str | None = None,
    grep: str | None = None,
    context: int = 0,
) -> Iterator[Text | Media]:
    """One layer under the reference or, with `full`, every original under it. Texts join as they are.

    `lines`, `grep` and `context` narrow it. No `reader` means the user, who gets everything.
    A bad argument raises at once, before anything is yielded.
    """
    row = _look_up(ref, project)
    ranges, pattern = parse_ranges(lines or "1-"), compile_pattern(grep) if grep else None
    is_foreign = bool(reader and not (reader.owns(row.ref) or reader.may_have_been_given(row.ref)))
    if reader and is_foreign:
        if reader.has_rules:
            _check_rules(row, reader)
        note_disclosed(row.ref)
    # A pattern looks through everything under a summary: what is sought is seldom in the top layer.
    is_widened = bool(pattern and not lines and not full)
    full = (full or is_widened) and bool(originals.children(row.id))
    masking = _Masking() if is_foreign else None

    def shown(pieces: Iterator[Text | Media]) -> Iterator[Text | Media]:
        return masking.of(pieces) if masking else pieces

    def lines_from(first: int) -> Iterator[tuple[int, str]]:
        if full:
            return enumerate(_lines(shown(_pieces(row, full))), 1)
        start, blocks = originals.near_line(row.id, first - _LONGEST_KEY if masking else first)
        return enumerate(_lines(shown(_decoded(blocks))), start)

    if row.kind == "media" or not (lines or pattern):
        pieces = shown(_pieces(row, full))
    else:
        if any(first < 0 for first, _ in ranges):
            count = sum(1 for _ in _lines(_pieces(row, full))) if full else originals.line_count(row)
            ranges = [(max(count + 1 + first, 1) if first < 0 else first, last) for first, last in ranges]
        first = min(ranges)[0]
        chosen = within(ranges, lines_from(first)) if lines else lines_from(first)
        if pattern:
            found, otherwise = matches(pattern, chosen, context), f"No line of {row.ref} matches {grep!r}.\n"
        else:
            found = numbered(chosen) if len(ranges) > 1 else (line for _, line in chosen)
            otherwise = f"{row.ref} has fewer than {first} lines.\n"
        heading = _NUMBERED_IN_FULL if reader and is_widened and full else ""
        pieces = _or_else(map(Text, found), otherwise, heading)
    return masking.with_note(pieces) if masking else pieces


def _check_rules(row: OriginalRow, reader: Reader) -> None:
    """Summaries quote their outputs, so one that covers a forbidden file is forbidden too."""
    episodes = Episodes()
    with database.atomic():
        for each in filter(None, map(originals.find, originals.refs_under([row.ref]))):
            turns = episodes[each.id] if each.kind == "episode" else filter(None, [episodes.turn_of(each.id)])
            reader.check_source(each.id, {turn.call for turn in turns})


class _Masking:
    """For a text that is not from the reader's own history."""

    _has_masked = False

    def of(self, pieces: Iterator[Text | Media]) -> Iterator[Text | Media]:
        for is_text, run in groupby(pieces, lambda piece: isinstance(piece, Text)):
            yield from self._texts(cast(Iterator[Text], run)) if is_text else run  # noqa: B031 (one of them)

    def _texts(self, texts: Iterable[Text]) -> Iterator[Text]:
        before, held = "", ""
        for (text,) in texts:
            held += text
            if len(held) > 8 * SURROUNDINGS:
                ready, held = held[:-SURROUNDINGS], held[-SURROUNDINGS:]
                yield self._part(ready, before, held)
                before = ready[-SURROUNDINGS:]
        yield self._part(held, before, "")

    def _part(self, text: str, before: str, after: str) -> Text:
        note_disclosed(before + text + after)
        shown = masked(text, before, after)
        self._has_masked |= shown != text
        return Text(shown)

    def with_note(self, pieces: Iterator[Text | Media]) -> Iterator[Text | Media]:
        is_noted = False
        for piece in pieces:
            if self._has_masked and not is_noted:
                is_noted = True
                yield Text(f"{MASKED_NOTE}\n")
            yield piece


def _look_up(ref: str, project: str) -> OriginalRow:
    name = ref.strip().strip("`'\"<>[](),.").lower().removeprefix(SCHEME)
    wanted = SCHEME + re.sub(r"[^!-~]", "?", name[:64])
    if row := originals.find(wanted):
        if time.time() - row.last_used > _TOUCH_EVERY:
            with contextlib.suppress(OperationalError):  # a full disk must not close the way back
                originals.touch(row.ref)
        return row
    from rapidfuzz import distance, process

    held, slips = originals.refs_held_by(project), distance.OSA.distance
    if near := process.extract(wanted, held, scorer=slips, score_cutoff=_MOST_SLIPS, limit=3):
        raise HctxError(f"Unknown reference {wanted}. Did you mean {' or '.join(each[0] for each in near)}?")
    if REF.fullmatch(wanted):
        raise HctxError(
            f"{wanted} is no longer stored: it has expired or was purged, unless it is mistyped. "
            "Read the file or run the command again."
        )
    raise HctxError(f"Unknown reference {wanted}. A reference is {SCHEME} and 12 letters or digits.")


def _pieces(row: OriginalRow, full: bool) -> Iterator[Text | Media]:
    if row.kind == "media":
        yield Media(row.media_type, originals.read(row.id), row.ref)
        return
    spans = [child for child in originals.children(row.id) if child.end] if full else []
    if not spans:
        yield from _decoded(originals.blocks(row.id))
        return
    content, done = originals.read(row.id), 0
    for child in spans:
        yield Text(from_bytes(content[done : child.start]))
        yield from _pieces(OriginalRow.get(OriginalRow.ref == child.ref), full)
        done = child.end
    yield Text(from_bytes(content[done:]))


def _decoded(blocks: Iterator[bytes]) -> Iterator[Text | Media]:
    return map(Text, codecs.iterdecode(blocks, "utf-8", errors="surrogatepass"))


def _lines(pieces: Iterable[Text | Media]) -> Iterator[str]:
    unfinished: list[str] = []
    for piece in pieces:
        text = piece.text if isinstance(piece, Text) else f"[{piece.media_type} {piece.ref}]"
        *finished, rest = text.split("\n")
        for line in finished:
            yield "".join(unfinished) + line + "\n"
            unfinished.clear()
        unfinished.append(rest)
    if last := "".join(unfinished):
        yield last


def _or_else(pieces: Iterator[Text], message: str, heading: str) -> Iterator[Text]:
    first = next(pieces, None)
    yield Text(heading + first.text if first else message)
    yield from pieces
