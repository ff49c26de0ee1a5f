import random

import pytest

from hctx_core import masking
from hctx_core.masking import masked


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("use {} please", "sk-" + "a1" * 16),
        ("密钥是{}，别外传", "0f" * 16 + ".Ab3dEf6hIj9lMn2p"),
        ("git clone https://me:{}@example.com/a.git", "hunter"),
        ("curl -H 'Authorization: Bearer {}' x", "abcdefghij"),
        ("DASHSCOPE_API_KEY={} make", "plainword"),
        ('{{"password": "{}"}}', "p4ssw0rd!"),
        ("数据库密码：{}。", "root1234"),
        ("https://example.com/v1?key={}&alt=sse", "abcdef"),
        ("{}\nthen", "-----BEGIN RSA PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY-----"),
        ("     3\tMAILGUN_KEY={}\n", "plainword"),
        ("export DB_PASS='{}'", "correct horse"),
        ("api_secret = '{}'", "plainword"),
        ("SECRET_KEY_BASE: {}", "abcdefabcdef"),
        ("//registry.example.com/:_auth={}", "bWU6cHc="),
        ("try {}.", "q8Zr2LmX0vTb7KdN4sYw9HcE1uPa6GjF"),
    ],
)
def test_a_secret_goes_and_its_surroundings_stay(template, secret):
    assert masked(template.format(secret)) == template.format("[masked]" + "\n" * secret.count("\n"))


@pytest.mark.parametrize(
    "text",
    [
        "commit 3d6e659a1b2c3d4e5f60718293a4b5c6d7e8f901 and ctx://c2m47njcxtso",
        "the token is expired, and max_tokens=4096",
        "FAILED TestConvertsUtf8PayloadWithoutLosingCharacters",
        "--- PASS: TestInitialSync (0.17s)",
        "src/task-scheduler-configuration-2/index.ts",
    ],
)
def test_ordinary_text_stays(text):
    assert masked(text) == text


def test_every_match_of_every_pattern_has_one_of_its_clues():
    starts = """sk- pk_ rk- ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xoxb- hf_ npm_ AIza AKIA ASIA
        LTAI AKID eyJ
        api-key accessKey private_key Secret token passwd Password credential 密码 密钥 令牌 ?key --token KEY
        SECRET TOKEN PASS PASSPHRASE PW AUTH SALT DSN WEBHOOK _auth AccountKey client-key-data x://me:"""
    phrases = ["", "Bearer ", "Authorization: Basic ", "login me password ", "-----BEGIN PRIVATE KEY-----"]
    values = ["Ab3d" * 4, "Ab3d" * 8, "Ab3/" * 16, "0f" * 16 + "." + "Ab3d" * 4, "a1234567.b1234567.c@"]
    chance, matched = random.Random(1), set()
    for start in [*starts.split(), *phrases] * 40:
        text = start + chance.choice(["", "", "=", ": ", " ", "='", "是"]) + chance.choice(values)
        text += chance.choice(["", "'"])
        matching = {secret.pattern for secret in masking._SECRETS if secret.pattern.search(text)}
        assert matching <= set(masking._patterns_for(text)), text
        matched |= matching
    assert len(matched) == len(masking._SECRETS)
