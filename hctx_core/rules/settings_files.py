"""Reading a client's settings. Rules that cannot be read stop the tool, rather than being taken as none."""

import os
import re
import sys
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from hctx_core import HctxError, config
from hctx_core.text import decode_foreign


@contextmanager
def reading(file: Path | str) -> Iterator[None]:
    try:
        yield
    except (HctxError, OSError, ValueError, SyntaxError, re.error, msgspec.ValidationError) as error:
        raise HctxError(f"Refused: the client's rules in {file} cannot be read: {error}") from None


def contents(files: Iterable[Path]) -> Iterator[tuple[Path, bytes]]:
    for file in dict.fromkeys(files):
        with reading(file):
            try:
                content = file.read_bytes()
            except (FileNotFoundError, NotADirectoryError):
                continue
        yield file, content


def text_of(content: bytes) -> str:
    if (text := decode_foreign(content)) is None:
        raise ValueError("it is not text")
    return text


def load[T](files: Iterable[Path], shape: type[T]) -> Iterator[tuple[Path, T]]:
    """Each JSON or TOML file that exists, as `shape`."""
    for file, content in contents(files):
        with reading(file):
            settings = msgspec.convert(_parsed(content, file.suffix), shape)
        yield file, settings


@lru_cache(maxsize=32)  # the files are read for each call, and JSON with comments is slow to parse
def _parsed(content: bytes, suffix: str) -> dict[str, Any]:
    return tomllib.loads(text_of(content)) if suffix == ".toml" else config.parse(content)


def user_folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)


def system_folder(name: str, name_on_macos: str) -> Path:
    """Where an administrator keeps a client's settings."""
    places = {"darwin": f"/Library/Application Support/{name_on_macos}", "win32": f"C:/ProgramData/{name}"}
    return Path(places.get(sys.platform, f"/etc/{name}"))


def system_files(variables_prefix: str, name: str, name_on_macos: str) -> tuple[Path, Path]:
    """The administrator's defaults and overrides, for Gemini CLI and its fork Qwen Code."""
    moved = os.environ.get(f"{variables_prefix}_SYSTEM_SETTINGS_PATH")
    overrides = Path(moved or system_folder(name, name_on_macos) / "settings.json")
    moved = os.environ.get(f"{variables_prefix}_SYSTEM_DEFAULTS_PATH")
    return Path(moved or overrides.with_name("system-defaults.json")), overrides
