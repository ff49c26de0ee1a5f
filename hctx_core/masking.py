"""Hiding what looks like a credential: in logs, in session memory, and in other sessions' history."""

import re
import string
from typing import NamedTuple

MASK = "[masked]"
SURROUNDINGS = 8192  # characters on either side that tell whether a part of a text is inside a key

_NAMES = r"api[_ -]?key|access[_-]?key|private[_-]?key|secret|token|passw(?:or)?d|credential|密码|密钥|令牌"
_ENDS_VALUE = string.whitespace + "\"'`,;&"
# Any other ASCII character. They are listed, since excluding a range up to U+10FFFF is slow to compile.
_VALUE = f"[{re.escape(''.join(chr(code) for code in range(128) if chr(code) not in _ENDS_VALUE))}]"
# A pattern is tried only on a text that has one of its clues, which are far quicker to look for. A clue is
# a part of the text in lower case, or `_RUN_OF_32`, which stands for so many characters of base64 in a row.
_SHAPE = bytes(ord("#") if re.match(rb"[A-Za-z\d+/]", bytes([byte])) else ord(" ") for byte in range(256))
_RUN_OF_32 = "#" * 32
_NAME_CLUES = ("key", "secret", "token", "passw", "credential", "密码", "密钥", "令牌")


class _Secret(NamedTuple):
    clues: tuple[str, ...]
    pattern: re.Pattern[str]  # its group `keep` is what stands before the secret


def _secret(pattern: str, *clues: str) -> _Secret:
    return _Secret(clues, re.compile(pattern, re.ASCII))


_SECRETS = (
    _secret(
        r"(?s)(?P<keep>)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*-----|\Z)", "private key"
    ),
    # One line of such a key, as a digest or grep quotes it.
    _secret(
        r"(?m)(?P<keep>(?<![\w/+]))(?=[a-z\d+/]*[A-Z])[A-Za-z\d+/]{64}(?:[A-Za-z\d+/]{6})?(?=\r?$|\\n)",
        _RUN_OF_32,
    ),
    # Providers' keys by their prefixes, then JSON web tokens, and the password in a URL.
    _secret(
        r"(?P<keep>\b)(?:[spr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_)(?=[\w-]{0,60}[\dA-Z])[\w-]{16,}",
        *("k-", "k_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xox", "hf_", "npm_"),
    ),
    _secret(
        r"(?P<keep>\b)(?:AIza[\w-]{30,}|(?:AKIA|ASIA|LTAI|AKID)[A-Za-z\d]{12,}|[\da-f]{32}\.[A-Za-z\d]{16}\b)",
        *("aiza", "akia", "asia", "ltai", "akid", _RUN_OF_32),
    ),
    _secret(r"(?P<keep>\b)eyJ[\w-]{8,1000}\.[\w-]{8,}\.[\w-]*", "eyj"),
    _secret(r"(?P<keep>://[^\s/:@]{0,200}:)[^\s/@]{1,500}(?=@)", "://"),
    _secret(
        rf"(?i)(?P<keep>\bauthorization\W{{1,4}}(?:bearer|basic|token) |\bbearer (?=\S*\d)){_VALUE}{{8,}}",
        *("authorization", "bearer "),
    ),
    _secret(
        rf"(?i)(?P<keep>(?:{_NAMES})(?:_?key)?=[\"']?|[?&]key=|--(?:{_NAMES}) ){_VALUE}{{4,}}", *_NAME_CLUES
    ),
    # A variable of the environment, by a whole word of its name.
    _secret(
        r"(?!\bPASS: )"  # but not a test run's verdict
        r"(?P<keep>(?<![A-Za-z\d])(?:KEY|SECRET|TOKEN|PASS|PASSWORD|PASSPHRASE|PW|AUTH|SALT|DSN|WEBHOOK)S?"
        r"""(?:_[A-Z\d]+){0,4}(?:=|: )["']?)(?![$<{])"""
        rf"""(?:(?<=["'])[^"'\n]{{4,200}}(?=["'])|{_VALUE}{{4,}})""",
        *("key", "secret", "token", "pass", "pw", "auth", "salt", "dsn", "webhook"),
    ),
    _secret(
        r"(?P<keep>\b(?:_auth ?= ?|AccountKey=|client-key-data: |login \S+ password ))[^\s;]{4,}",
        *("_auth", "accountkey=", "client-key-data", " password "),
    ),
    _secret(
        rf"(?i)(?P<keep>(?:{_NAMES})(?:_?key)?[\"']? ?[:=] ?[\"'])(?![$<{{]){_VALUE}{{6,}}(?=[\"'])",
        *_NAME_CLUES,
    ),
    # In prose and code, a plain word after such a name is no secret, unless it is quoted.
    _secret(
        rf"(?i)(?P<keep>(?:{_NAMES})(?:_?key)?[\"']? ?(?:[:=：]|is |是|为) ?[\"'`]?)"
        rf"(?!\$\{{)(?={_VALUE}{{0,60}}[\d!@#$%]){_VALUE}{{6,}}",
        *_NAME_CLUES,
    ),
    # A long run of mixed-case letters and digits, with no word in it.
    _secret(
        r"(?P<keep>(?<![\w/.+-]))(?=[a-zA-Z]*\d)(?=[a-z\d]*[A-Z])(?=[A-Z\d]*[a-z])"
        r"(?![A-Za-z\d]*[a-z]{7})[A-Za-z\d]{32,}(?![\w/]|\.\w)",
        _RUN_OF_32,
    ),
)
_CLUES = {clue for secret in _SECRETS for clue in secret.clues}


def masked(text: str, before: str = "", after: str = "") -> str:
    """Every line keeps its number. `before` and `after` surround an excerpt, which may start inside a key."""
    if "PRIVATE KEY" not in before:  # nothing else goes on past a line's end
        before = before.rpartition("\n")[2]
    after = after.partition("\n")[0]
    whole, first, last = before + text + after, len(before), len(before) + len(text)
    secrets = (found for pattern in _patterns_for(whole) for found in pattern.finditer(whole))
    spans = sorted((found.end("keep"), found.end()) for found in secrets)
    pieces: list[str] = []
    done = first
    for start, end in spans:
        if start < last and end > done:
            hidden = whole[max(start, done) : min(end, last)]
            continues_last_mask = start <= done and pieces
            pieces += [whole[done:start], "" if continues_last_mask else MASK, "\n" * hidden.count("\n")]
            done = min(end, last)
    return "".join([*pieces, whole[done:last]])


def _patterns_for(text: str) -> list[re.Pattern[str]]:
    present = set(filter(text.lower().__contains__, _CLUES))
    if _RUN_OF_32 in text.encode(errors="replace").translate(_SHAPE).decode():
        present.add(_RUN_OF_32)
    if not present:
        return []
    return [secret.pattern for secret in _SECRETS if not present.isdisjoint(secret.clues)]
