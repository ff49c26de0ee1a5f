"""From the bytes that a job printed to text, in bounded memory."""

import codecs
from collections.abc import Iterable, Iterator

from hctx_core.search.chunks import cut_before
from hctx_core.text import encoding_of
from hctx_mcp.sandbox.spool import Spool

_LONGEST_HELD = 1 << 20
_LONGEST_LINE = 4000  # for a digest, which quotes less than that of any line


def is_text(spool: Spool) -> bool:
    return bool(_wide_encoding(spool) or encoding_of(next(spool.head(), spool.tail())))


def is_utf_8(spool: Spool) -> bool:
    """If so, its transcript is the very bytes that were printed."""
    try:
        for _ in codecs.iterdecode(spool.head(), "utf_8"):
            pass
    except UnicodeDecodeError:
        return False
    return not _wide_encoding(spool)


def transcript(spool: Spool) -> Iterator[str]:
    wide = _wide_encoding(spool)
    yield from _decoded(spool.head(), wide)
    if spool.dropped:
        yield f"\n[hctx: {spool.dropped} bytes were not kept here]\n"
        yield from _decoded([spool.tail()], "utf_16_le" if wide == "utf_16" else wide)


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


def _wide_encoding(spool: Spool) -> str | None:
    start = next(spool.head(), b"")[:8192]
    if encoding_of(start) == "utf_16":
        return "utf_16"
    # Windows programs such as wsl.exe print UTF-16 with no byte order mark. Their line ends give it away.
    if (line_end := start.find(b"\r\0\n", 0, 400)) >= 0 and bytes(4) not in start:
        return "utf_16_be" if line_end % 2 else "utf_16_le"
    return None


def _decoded(blocks: Iterable[bytes], wide: str | None) -> Iterator[str]:
    if wide:
        yield from codecs.iterdecode(blocks, wide, errors="replace")
        return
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
    """A script's commands need not agree on an encoding, so lines that are UTF-8 are read as that."""
    try:
        return content.decode()
    except UnicodeDecodeError:
        lines = content.splitlines(keepends=True)
    foreign = dict.fromkeys(line for line in lines if line.decode(errors="ignore").encode() != line)
    encoding = encoding_of(b"".join(foreign)) or "utf_8"
    # A short GBK line can be valid UTF-8 by chance, but then has no three-byte characters.
    are_utf_8 = (line not in foreign and max(line.decode()) >= "\u0800" for line in lines)
    return "".join(
        line.decode("utf_8" if plain else encoding, errors="replace")
        for line, plain in zip(lines, are_utf_8, strict=True)
    )
