"""Changing one key of `config.json`, leaving the user's comments and layout as they are."""

import json
from typing import Any

import json5
from filelock import FileLock
from json5.dumper import ModelDumper
from json5.loader import ModelLoader
from json5.model import JSONObject, KeyValuePair

from hctx_core import HctxError, home
from hctx_core.config import Config, KeyPath, check, parse, split_key
from hctx_core.text import decode_foreign


def create_config() -> bool:
    """Write the defaults, unless there is a file. Returns whether it did."""
    if missing := not home.config_file().exists():
        home.write_private(home.config_file(), _pretty(Config().as_json()).encode())
    return missing


def set_key(key: str, typed: str) -> Any:
    """`typed` is what the user typed: JSON, or else a bare word. Returns the value."""
    try:
        value = json.loads(typed)
    except ValueError:
        value = {"true": True, "false": False}.get(typed.lower(), typed)
    check(path := split_key(key), value)
    file = home.config_file()
    with FileLock(home.private_folder(home.state_folder()) / "config.lock", mode=0o600):
        create_config()
        content = file.read_bytes()
        try:
            written = parse(content)
        except HctxError as error:
            raise HctxError(f"{file}: {error}") from None
        text = decode_foreign(content) if written else "{}"
        home.write_private(file, _with_value(text or "{}", path, value).encode())
    return value


def _with_value(text: str, path: KeyPath, value: Any) -> str:
    document = _model(text)
    _set(
        document.value,
        (".".join(path),) if _index_of(document.value, ".".join(path)) is not None else path,
        value,
        1,
    )
    dumper: Any = ModelDumper()
    edited = str(json5.dumps(document, dumper=dumper))
    try:
        plain = _pretty(json.loads(edited))
    except ValueError:
        return edited  # it has comments
    return plain.replace("\n", "\r\n") if "\r\n" in text else plain


def _set(section: JSONObject, path: KeyPath, value: Any, depth: int) -> None:
    at = _index_of(section, path[0])
    if at is not None and len(path) > 1 and isinstance(inner := section.values[at], JSONObject):
        _set(inner, path[1:], value, depth + 1)
        return
    for name in reversed(path):
        value = {name: value}
    pair: KeyValuePair = _model(json.dumps(value, ensure_ascii=False)).value.key_value_pairs[0]
    if at is None:
        # First, because comments trail the last member.
        pair.key.wsc_before = ["\n" + "  " * depth]
        if section.keys:
            section.keys[0].wsc_before[:0] = section.leading_wsc
            section.leading_wsc = []
        section.keys.insert(0, pair.key)
        section.values.insert(0, pair.value)
    else:
        old = section.values[at]
        pair.value.wsc_before, pair.value.wsc_after = old.wsc_before, old.wsc_after
        section.values[at] = pair.value


def _index_of(section: JSONObject, name: str) -> int | None:
    names = [getattr(key, "characters", None) or getattr(key, "name", "") for key in section.keys]
    return max((at for at, known in enumerate(names) if known == name), default=None)


def _model(text: str) -> Any:
    return json5.loads(text, loader=ModelLoader())


def _pretty(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"
