"""Hiding what looks like a credential: in logs, in session memory, and in other sessions' history."""

import re

MASK = "[masked]"
SURROUNDINGS = 8192  # characters on either side that tell whether a part of a text is inside a key

_NAMES = r"api[_ -]?key|access[_-]?key|private[_-]?key|secret|token|passw(?:or)?d|credential|密码|密钥|令牌"
_VALUE = r"""[^\s"'`,;&\x80-\U0010ffff]"""
# In each, the group `keep` is what stands before the secret.
_SECRETS = tuple(
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"(?s)(?P<keep>)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*-----|\Z)",
        # One line of such a key, as a digest or grep quotes it.
        r"(?m)(?P<keep>(?<![\w/+]))(?=[a-z\d+/]*[A-Z])[A-Za-z\d+/]{64}(?:[A-Za-z\d+/]{6})?(?=\r?$|\\n)",
        # Providers' keys by their prefixes, then JSON web tokens, and the password in a URL.
        r"(?P<keep>\b)(?:[spr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_)(?=[\w-]{0,60}[\dA-Z])[\w-]{16,}",
        r"(?P<keep>\b)(?:AIza[\w-]{30,}|(?:AKIA|ASIA|LTAI|AKID)[A-Za-z\d]{12,}|[\da-f]{32}\.[A-Za-z\d]{16}\b)",
        r"(?P<keep>\b)eyJ[\w-]{8,1000}\.[\w-]{8,}\.[\w-]*",
        r"(?P<keep>://[^\s/:@]{0,200}:)[^\s/@]{1,500}(?=@)",
        rf"(?i)(?P<keep>\bauthorization\W{{1,4}}(?:bearer|basic|token) |\bbearer (?=\S*\d)){_VALUE}{{8,}}",
        rf"(?i)(?P<keep>(?:{_NAMES})(?:_?key)?=[\"']?|[?&]key=|--(?:{_NAMES}) ){_VALUE}{{4,}}",
        # A variable of the environment, by a whole word of its name.
        r"(?!\bPASS: )"  # but not a test run's verdict
        r"(?P<keep>(?<![A-Za-z\d])(?:KEY|SECRET|TOKEN|PASS|PASSWORD|PASSPHRASE|PW|AUTH|SALT|DSN|WEBHOOK)S?"
        r"""(?:_[A-Z\d]+){0,4}(?:=|: )["']?)(?![$<{])"""
        rf"""(?:(?<=["'])[^"'\n]{{4,200}}(?=["'])|{_VALUE}{{4,}})""",
        r"(?P<keep>\b(?:_auth ?= ?|AccountKey=|client-key-data: |login \S+ password ))[^\s;]{4,}",
        rf"(?i)(?P<keep>(?:{_NAMES})(?:_?key)?[\"']? ?[:=] ?[\"'])(?![$<{{]){_VALUE}{{6,}}(?=[\"'])",
        # In prose and code, a plain word after such a name is no secret, unless it is quoted.
        rf"(?i)(?P<keep>(?:{_NAMES})(?:_?key)?[\"']? ?(?:[:=：]|is |是|为) ?[\"'`]?)"
        rf"(?!\$\{{)(?={_VALUE}{{0,60}}[\d!@#$%]){_VALUE}{{6,}}",
        # A long run of mixed-case letters and digits, with no word in it.
        r"(?P<keep>(?<![\w/.+-]))(?=[a-zA-Z]*\d)(?=[a-z\d]*[A-Z])(?=[A-Z\d]*[a-z])"
        r"(?![A-Za-z\d]*[a-z]{7})[A-Za-z\d]{32,}(?![\w/]|\.\w)",
    )
)


def masked(text: str, before: str = "", after: str = "") -> str:
    """Every line keeps its number. `before` and `after` surround an excerpt, which may start inside a key."""
    if "PRIVATE KEY" not in before:  # nothing else goes on past a line's end
        before = before.rpartition("\n")[2]
    after = after.partition("\n")[0]
    whole, first, last = before + text + after, len(before), len(before) + len(text)
    spans = sorted((found.end("keep"), found.end()) for each in _SECRETS for found in each.finditer(whole))
    pieces: list[str] = []
    done = first
    for start, end in spans:
        if start < last and end > done:
            hidden = whole[max(start, done) : min(end, last)]
            continues_last_mask = start <= done and pieces
            pieces += [whole[done:start], "" if continues_last_mask else MASK, "\n" * hidden.count("\n")]
            done = min(end, last)
    return "".join([*pieces, whole[done:last]])
