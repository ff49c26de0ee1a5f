"""Hiding what looks like a credential, in text that we keep or show of our own accord."""

import re

MASK = "[masked]"

_NAMES = r"api[_ -]?key|access[_-]?key|private[_-]?key|secret|token|passw(?:or)?d|credential|密码|密钥|令牌"
_VALUE = r"""[^\s"'`,;&\x80-\U0010ffff]"""
# In each, the group `keep` is what stands before the secret.
_SECRETS = tuple(
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"(?s)(?P<keep>)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*-----|\Z)",
        r"(?P<keep>\b)(?:[spr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_)(?=[\w-]{0,60}[\dA-Z])[\w-]{16,}",
        r"(?P<keep>\b)(?:AIza[\w-]{30,}|(?:AKIA|ASIA|LTAI|AKID)[A-Za-z\d]{12,}|[\da-f]{32}\.[A-Za-z\d]{16}\b)",
        r"(?P<keep>\b)eyJ[\w-]{8,1000}\.[\w-]{8,}\.[\w-]*",
        r"(?P<keep>://[^\s/:@]{0,200}:)[^\s/@]{1,500}(?=@)",
        rf"(?i)(?P<keep>\bauthorization\W{{1,4}}(?:bearer|basic|token) |\bbearer (?=\S*\d)){_VALUE}{{8,}}",
        rf"(?i)(?P<keep>(?:{_NAMES})(?:_?key)?=[\"']?|[?&]key=|--(?:{_NAMES}) ){_VALUE}{{4,}}",
        # In prose and code, a plain word after such a name is no secret.
        rf"(?i)(?P<keep>(?:{_NAMES})(?:_?key)?[\"']? ?(?:[:=：]|is |是|为) ?[\"'`]?)"
        rf"(?={_VALUE}{{0,60}}[\d!@#$%]){_VALUE}{{6,}}",
        r"(?P<keep>(?<![\w/.+-]))(?=[a-zA-Z]*\d)(?=[a-z\d]*[A-Z])(?=[A-Z\d]*[a-z])"
        r"(?![A-Za-z\d]*[a-z]{7})[A-Za-z\d]{32,}(?![\w/]|\.\w)",
    )
)


def masked(text: str) -> str:
    for pattern in _SECRETS:
        text = pattern.sub(rf"\g<keep>{MASK}", text)
    return text
