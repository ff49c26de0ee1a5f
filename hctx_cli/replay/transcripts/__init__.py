"""The transcripts that clients keep, read into the requests that they stand for. One file for each format."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hctx_addons.engine.wire.body import Json, load
from hctx_cli.replay.transcripts.claude import ClaudeReader
from hctx_cli.replay.transcripts.codebuddy import CodeBuddyReader
from hctx_cli.replay.transcripts.codex import CodexReader
from hctx_cli.replay.transcripts.recording import Reader, Recording
from hctx_core import HctxError
from hctx_core.text import decode_foreign
from hctx_core.zstandard import zstd

READERS: tuple[type[Reader], ...] = (ClaudeReader, CodexReader, CodeBuddyReader)

# Each client's folder, the variable that moves it, and where in it the sessions are.
# Codex moves some to `archived_sessions`, and compresses old ones.
PLACES = (
    ("~/.claude", "CLAUDE_CONFIG_DIR", "projects/*/*.jsonl"),
    ("~/.codex", "CODEX_HOME", "*sessions/**/*.jsonl*"),
    ("~/.codebuddy", "CODEBUDDY_CONFIG_DIR", "projects/*/*.jsonl"),
    ("~/.qoder", "QODER_CONFIG_DIR", "projects/*/*.jsonl"),
    ("~/.qoder-cn", "QODERCN_CONFIG_DIR", "projects/*/*.jsonl"),
)


class Transcript(NamedTuple):
    recordings: list[Recording]  # the conversation, and any side chains
    unreadable: int  # lines, such as a last one that was cut off


def searched_folders() -> list[tuple[str, str]]:
    """Where each client's folder is now, with the pattern of its sessions."""
    return [(os.environ.get(variable) or folder, pattern) for folder, variable, pattern in PLACES]


def latest_sessions(count: int) -> list[Path]:
    """The oldest first, each followed by its sub-agents' files."""
    found = [
        file
        for folder, pattern in searched_folders()
        for file in Path(folder).expanduser().glob(pattern)
        if file.is_file() and file.name.endswith((".jsonl", ".jsonl.zst"))
    ]
    latest = sorted(found, key=lambda file: file.stat().st_mtime)[-count:]
    return [file for main in latest for file in (main, *_subagents_of(main))]


def _subagents_of(main: Path) -> list[Path]:
    """A workflow keeps its agents in a folder of its own, beside a journal that is no conversation."""
    folder = main.with_suffix("") / "subagents"
    return sorted([*folder.glob("*.jsonl"), *folder.glob("workflows/**/agent-*.jsonl")])


def read_transcript(path: Path) -> Transcript:
    try:
        content = path.read_bytes()
        text = decode_foreign(zstd.decompress(content) if path.suffix == ".zst" else content) or ""
    except zstd.ZstdError as error:
        raise HctxError(f"cannot read {path}: {error}") from None
    except OSError as error:
        raise HctxError(f"cannot read {path}: {error.strerror}") from None
    lines = [line for line in text.split("\n") if line.strip()]
    rows = list(_rows(lines))
    reader = next((kind() for row in rows for kind in READERS if kind.recognises(row)), None)
    if reader is None:
        raise HctxError(f"{path} holds no conversation of Claude Code, Codex, CodeBuddy or Qoder")
    unreadable = len(lines) - len(rows)
    for row in rows:
        try:
            reader.read(row)
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
            unreadable += 1
    return Transcript([recording for recording in reader.recordings.values() if recording.turns], unreadable)


def _rows(lines: list[str]) -> Iterator[Json]:
    for line in lines:
        with suppress(ValueError, RecursionError):
            if isinstance(row := load(line.encode()), dict):
                yield row
