"""From the bytes that a job printed to the text that a terminal would have shown, in bounded memory."""

import codecs
from collections.abc import Iterable, Iterator

from hctx_core.digest.terminal import clean
from hctx_core.search.chunks import cut_before
from hctx_core.text import encoding_of
from hctx_mcp.sandbox.spool import Spool

_LONGEST_HELD = 1 << 20
_LONGEST_LINE = 4000  # for a digest, which quotes less than that of any line


def is_text(spool: Spool) -> bool:
    return encoding_of(next(spool.head(), spool.tail())) is not None


def transcript(spool: Spool) -> Iterator[str]:
    encoding = encoding_of(next(spool.head(), b"")) or ""
    wide = encoding if encoding.startswith("utf_16") else None
    yield from _cleaned(_decoded(spool.head(), wide))
    if spool.dropped:
        yield f"\n[hctx: {spool.dropped} bytes were not kept here]\n"
        yield from _cleaned(_decoded([spool.tail()], "utf_16_le" if wide == "utf_16" else wide))


def lines_of(parts: Iterable[str]) -> Iterator[str]:
    unfinished = ""
    for part in parts:
        *finished, unfinished = (unfinished + part).split("\n")
        unfinished = unfinished[:_LONGEST_LINE]
        if max(map(len, finished), default=0) > _LONGEST_LINE:
            finished = [line[:_LONGEST_LINE] for line in finished]
        yield from finished
    if unfinished:
        yield unfinished


def _decoded(blocks: Iterable[bytes], wide: str | None) -> Iterator[str]:
    if wide:
        yield from codecs.iterdecode(blocks, wide, errors="replace")
        return
    # A script's commands need not agree on an encoding, so lines that are UTF-8 are always read as that.
    held = b""
    for block in blocks:
        held += block
        cut = held.rfind(b"\n") + 1
        if len(held) - cut > _LONGEST_HELD:
            cut = cut_before(held, len(held) - 10_000, len(held) - 1)
        yield _mixed(held[:cut])
        held = held[cut:]
    yield _mixed(held)


def _mixed(content: bytes) -> str:
    try:
        return content.decode("utf_8_sig")
    except UnicodeDecodeError:
        lines = content.splitlines(keepends=True)
    foreign = dict.fromkeys(line for line in lines if line.decode(errors="ignore").encode() != line)
    encoding = encoding_of(b"".join(foreign)) or "utf_8"
    # Short GBK is now and then valid UTF-8 too, but then not with characters of three bytes.
    is_utf_8 = (line not in foreign and max(line.decode()) >= "\u0800" for line in lines)
    return "".join(
        line.decode("utf_8" if plain else encoding, errors="replace")
        for line, plain in zip(lines, is_utf_8, strict=True)
    )


def _cleaned(parts: Iterable[str]) -> Iterator[str]:
    """Whole lines where possible, since a redraw replaces the line so far."""
    held = ""
    for part in parts:
        lines, newline, held = (held + part.replace("\0", "\n")).rpartition("\n")
        yield clean(lines + newline)
        held = held[max(held.rstrip("\r").rfind("\r"), 0) :]
        if len(held) > _LONGEST_HELD:
            yield clean(held)
            held = ""
    yield clean(held)
